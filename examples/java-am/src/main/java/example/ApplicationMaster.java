package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.PreemptionContainer;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Keeps one {@link Worker} running until it has finished, and has it checkpoint on a preemption notice. */
public final class ApplicationMaster {
  private static final long HEARTBEAT_MILLISECONDS = 200;
  private static final Resource WORKER_SIZE = Resource.newInstance(2048, 1);

  private final AMRMClient<ContainerRequest> resourceManager = AMRMClient.createAMRMClient();
  private final NMClient nodeManagers = NMClient.createNMClient();
  private final Path directory;
  private final String stepCount;
  private final boolean checkpointsOnNotice;

  /** The request that has not been granted yet, or null. */
  private ContainerRequest pendingRequest;
  /** The container of the worker, or null. */
  private ContainerId worker;
  private FinalApplicationStatus finalStatus = FinalApplicationStatus.UNDEFINED;

  private ApplicationMaster(String[] arguments) {
    directory = Path.of(arguments[0]);
    stepCount = arguments[1];
    checkpointsOnNotice = Boolean.parseBoolean(arguments[2]);
  }

  /** Takes the job's directory, its number of steps, and whether to checkpoint. */
  public static void main(String[] arguments) throws Exception {
    new ApplicationMaster(arguments).runAttempt();
  }

  private void runAttempt() throws IOException, InterruptedException, YarnException {
    YarnConfiguration configuration = new YarnConfiguration();
    resourceManager.init(configuration);
    resourceManager.start();
    nodeManagers.init(configuration);
    nodeManagers.start();
    resourceManager.registerApplicationMaster("", -1, "");
    while (finalStatus == FinalApplicationStatus.UNDEFINED) {
      if (worker == null && pendingRequest == null) {
        pendingRequest = new ContainerRequest(WORKER_SIZE, null, null, Priority.newInstance(0));
        resourceManager.addContainerRequest(pendingRequest);
      }
      AllocateResponse response = resourceManager.allocate(0);
      response.getAllocatedContainers().forEach(this::launchWorker);
      response.getCompletedContainersStatuses().forEach(this::handleCompletion);
      if (checkpointsOnNotice && listMarkedContainers(response.getPreemptionMessage()).contains(worker)) {
        Files.writeString(Worker.locateCheckpointRequest(directory, worker.toString()), "");
      }
      Thread.sleep(HEARTBEAT_MILLISECONDS);
    }
    resourceManager.unregisterApplicationMaster(finalStatus, "", "");
  }

  private void launchWorker(Container container) {
    if (pendingRequest == null) {
      // A request is an absolute count, so the scheduler can grant it again before it learns of the decrease.
      resourceManager.releaseAssignedContainer(container.getId());
      return;
    }
    resourceManager.removeContainerRequest(pendingRequest);
    pendingRequest = null;
    try {
      nodeManagers.startContainer(container, Client.buildLaunchContext(Worker.class, directory, stepCount));
      worker = container.getId();
    } catch (IOException | YarnException exception) {
      System.err.println("cannot launch " + container.getId() + ": " + exception);
      resourceManager.releaseAssignedContainer(container.getId());
    }
  }

  private void handleCompletion(ContainerStatus status) {
    if (!status.getContainerId().equals(worker)) {
      return;
    }
    worker = null;
    switch (status.getExitStatus()) {
      case Worker.EXIT_CHECKPOINTED, ContainerExitStatus.PREEMPTED, ContainerExitStatus.ABORTED ->
          System.err.println("replacing the worker: " + status);
      case ContainerExitStatus.SUCCESS -> finalStatus = FinalApplicationStatus.SUCCEEDED;
      default -> finalStatus = FinalApplicationStatus.FAILED;
    }
  }

  /** The Fair Scheduler sends a strict contract, and the Capacity Scheduler a negotiable one. */
  private static Set<ContainerId> listMarkedContainers(PreemptionMessage message) {
    Set<PreemptionContainer> containers = new HashSet<>();
    if (message != null && message.getStrictContract() != null) {
      containers.addAll(message.getStrictContract().getContainers());
    }
    if (message != null && message.getContract() != null) {
      containers.addAll(message.getContract().getContainers());
    }
    Set<ContainerId> ids = new HashSet<>();
    containers.forEach(container -> ids.add(container.getId()));
    return ids;
  }
}
