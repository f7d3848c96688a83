import java.util.*;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerExpiredSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** Runs the steps of one case. The project's docs/reference/cases.md defines each step. */
final class StepRunner {
  private final SynchronousResourceManager rm;
  private final AbstractYarnScheduler<?, ?> scheduler;
  private final DecisionRecorder recorder;
  /** Null for the Capacity Scheduler. */
  private final FairSchedulerThreads fairThreads;
  private final ScriptedNodes nodes;
  private final ScriptedApps apps;

  StepRunner(SynchronousResourceManager rm) throws Exception {
    this.rm = rm;
    scheduler = (AbstractYarnScheduler<?, ?>) rm.getResourceScheduler();
    recorder = new DecisionRecorder(scheduler);
    rm.eventObserver = recorder::observeEvent;
    fairThreads = scheduler instanceof FairScheduler fairScheduler ? new FairSchedulerThreads(fairScheduler) : null;
    nodes = new ScriptedNodes(rm);
    apps = new ScriptedApps(rm, recorder);
  }

  /** Runs {@code step} and returns its sorted output. */
  List<String> runStep(ParsedStep step) throws Exception {
    recorder.outputLines.clear();
    switch (step.command) {
      case "at" -> setClock(Long.parseLong(step.getFirstArg()));
      case "manual" -> rm.enableManualMode();
      case "label" -> addLabel(step.getFirstArg(), step.args.get(1).equals("exclusive"));
      case "monitor" -> runPreemptionMonitor();
      case "timers" -> killOverdueContainers();
      case "queues" -> QueueFormatter.addQueueLines(rm.getResourceScheduler(), recorder.outputLines);
      case "refresh" -> refreshQueues(step.getFirstArg());
      case "node" -> nodes.registerNode(
          step.getFirstArg(), step.args.get(1), ParsedStep.parseResource(step.args.get(2)), step.options.get("label"));
      case "lose" -> nodes.expireNode(step.getFirstArg());
      case "run" -> findContainers(step).forEach(nodes::launchContainer);
      case "exit" -> findContainers(step)
          .forEach(container -> nodes.exitContainer(container, step.options.getOrDefault("cause", "done")));
      case "expire" -> findContainers(step)
          .forEach(container -> rm.enqueueEvent(new ContainerExpiredSchedulerEvent(container.getContainerId())));
      case "beat" -> sendNodeHeartbeats(step);
      case "submit" -> apps.submitApp(step);
      case "start" -> apps.startApp(step.getFirstArg());
      case "register" -> apps.registerAm(step.getFirstArg());
      case "ask" -> apps.addResourceRequest(step);
      case "release" -> findContainers(step).forEach(apps::addRelease);
      case "avoid" -> apps.addBlacklistAdditions(step.getFirstArg(), step.getRemainingArgs());
      case "allow" -> apps.addBlacklistRemovals(step.getFirstArg(), step.getRemainingArgs());
      case "poll" -> sendAllocateRequests(step);
      case "unregister" -> apps.unregisterAm(step.getFirstArg());
      case "finish" -> nodes.exitContainer(scheduler.getRMContainer(apps.unregisterAm(step.getFirstArg())), "done");
      case "silence" -> apps.expireAm(step.getFirstArg());
      case "kill" -> apps.killApp(step.getFirstArg());
      default -> throw new IllegalArgumentException("unknown step: " + step.command);
    }
    finishInput();
    return recorder.outputLines.stream().sorted().toList();
  }

  /** Handles the events of the last input, registers the ApplicationMasters that it launched, and records decisions. */
  private void finishInput() throws Exception {
    rm.drainEvents();
    if (!rm.manualMode) {
      apps.registerLaunchedAms();
    }
    recorder.recordStateChanges();
  }

  private void sendNodeHeartbeats(ParsedStep step) throws Exception {
    for (String name : step.args.isEmpty() ? nodes.getNames() : step.args) {
      nodes.sendHeartbeat(name);
      finishInput();
    }
  }

  private void sendAllocateRequests(ParsedStep step) throws Exception {
    for (String name : step.args.isEmpty() ? apps.getNames() : step.args) {
      apps.sendAllocateRequest(name, step.options.containsKey("show"));
      finishInput();
    }
  }

  private void setClock(long caseTimeMillis) {
    DeterminismAgent.currentTimeMillis = SynchronousResourceManager.CASE_START_MILLIS + caseTimeMillis;
    if (!rm.manualMode) {
      killOverdueContainers();
    }
  }

  private void addLabel(String name, boolean exclusive) throws Exception {
    rm.getRMContext().getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(name, exclusive)));
  }

  private void killOverdueContainers() {
    if (fairThreads != null) {
      fairThreads.killOverdueContainers();
    }
  }

  private void runPreemptionMonitor() throws Exception {
    if (fairThreads != null) {
      fairThreads.runUpdateAndPreemption();
      recorder.containersDirty = true; // The Fair Scheduler marks containers without an event.
      return;
    }
    var monitor = scheduler.getSchedulingMonitorManager().getAvailableSchedulingMonitor();
    if (monitor != null) {
      monitor.invokePolicy();
    }
  }

  private void refreshQueues(String version) throws Exception {
    boolean accepted = rm.refreshQueues(version);
    if (!accepted) {
      recorder.outputLines.add("invalid");
    }
  }

  private List<RMContainer> findContainers(ParsedStep step) {
    return step.args.stream()
        .map(name -> ParsedStep.resolveName("container", recorder.containersByName, name))
        .toList();
  }
}
