import java.util.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSAppAttempt;

/** Names the containers, and formats each change of the scheduler's state as a line of output. */
final class DecisionRecorder {
  /** The events of every node heartbeat and allocate call. An allocation, a mark or a completion causes others. */
  private static final Set<Enum<?>> HEARTBEAT_EVENT_TYPES =
      Set.of(RMNodeEventType.STATUS_UPDATE, SchedulerEventType.NODE_UPDATE, RMAppAttemptEventType.STATUS_UPDATE);

  final Map<ApplicationId, String> appNames = new HashMap<>();
  final Map<String, RMContainer> containersByName = new HashMap<>();
  /** The output of the current step. */
  final List<String> outputLines = new ArrayList<>();
  /** Whether a container may have been allocated, marked or completed since the last scan of the containers. */
  boolean containersDirty;

  private final AbstractYarnScheduler<?, ?> scheduler;
  private final Map<ContainerId, String> containerNames = new HashMap<>();
  private final Map<ApplicationId, Integer> allocationCounts = new HashMap<>();
  private final Set<RMContainer> liveContainers = new LinkedHashSet<>();
  private final Set<String> reportedFairMarks = new HashSet<>();
  private Set<String> previousReservations = Set.of();
  private Set<String> previousKillable = Set.of();

  DecisionRecorder(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
  }

  /** Records the Capacity Scheduler's preemption marks, which are events. It is called before each event is handled. */
  void observeEvent(Event<?> event) {
    containersDirty |= !HEARTBEAT_EVENT_TYPES.contains(event.getType());
    if (event.getType() == SchedulerEventType.MARK_CONTAINER_FOR_PREEMPTION) {
      String name = containerNames.get(((ContainerPreemptEvent) event).getContainer().getContainerId());
      if (name != null) {
        outputLines.add("warn " + name);
      }
    }
  }

  /** Adds an output line for each difference between the scheduler's state and that at the previous call. */
  void recordStateChanges() throws Exception {
    recordReservationChanges();
    if (containersDirty) {
      recordContainerChanges();
    }
    containersDirty = false;
  }

  private void recordReservationChanges() {
    Set<String> reservations = new HashSet<>();
    for (SchedulerNode node : scheduler.getNodeTracker().getAllNodes()) {
      RMContainer reserved = node.getReservedContainer();
      if (reserved != null) {
        String resource = ParsedStep.formatResource(reserved.getReservedResource());
        reservations.add(getAppName(reserved) + " " + node.getNodeName() + " " + resource);
      }
    }
    recordSetDifference("reserve ", reservations, previousReservations);
    recordSetDifference("unreserve ", previousReservations, reservations);
    previousReservations = reservations;
  }

  private void recordContainerChanges() throws Exception {
    Set<String> killable = new HashSet<>();
    for (SchedulerNode node : scheduler.getNodeTracker().getAllNodes()) {
      node.getCopiedListOfRunningContainers().stream()
          .filter(container -> !containerNames.containsKey(container.getContainerId()))
          .sorted(Comparator.comparing(RMContainer::getContainerId))
          .forEach(this::recordAllocation);
      if (node instanceof FiCaSchedulerNode capacityNode) {
        capacityNode.getKillableContainers().keySet().forEach(id -> killable.add(containerNames.get(id)));
      }
    }
    for (RMContainer container : List.copyOf(liveContainers)) {
      String name = containerNames.get(container.getContainerId());
      if (container.completed()) {
        liveContainers.remove(container);
        if (container.getContainerExitStatus() == ContainerExitStatus.PREEMPTED) {
          outputLines.add("kill " + name);
        }
      } else if (isMarkedByFairScheduler(container) && !reportedFairMarks.contains(name)) {
        reportedFairMarks.add(name);
        outputLines.add("warn " + name);
      }
    }
    recordSetDifference("killable ", killable, previousKillable);
    previousKillable = killable;
  }

  /** Names {@code container} APP.N, where N counts the allocations of its application, and prints it. */
  private void recordAllocation(RMContainer container) {
    ApplicationId appId = container.getApplicationAttemptId().getApplicationId();
    int allocationCount = allocationCounts.merge(appId, 1, Integer::sum);
    String name = getAppName(container) + "." + allocationCount;
    containerNames.put(container.getContainerId(), name);
    containersByName.put(name, container);
    liveContainers.add(container);
    outputLines.add("grant " + name + " " + container.getNodeId().getHost()
        + " " + ParsedStep.formatResource(container.getAllocatedResource())
        + " priority=" + container.getAllocatedPriority().getPriority());
  }

  private boolean isMarkedByFairScheduler(RMContainer container) throws Exception {
    if (!(scheduler.getApplicationAttempt(container.getApplicationAttemptId()) instanceof FSAppAttempt attempt)) {
      return false;
    }
    var marked = (Set<?>) FairSchedulerThreads.findPrivateField(attempt, "containersToBePreempted").get(attempt);
    return marked.contains(container);
  }

  String getAppName(RMContainer container) {
    return appNames.get(container.getApplicationAttemptId().getApplicationId());
  }

  /** Adds an output line, starting with {@code prefix}, for each of {@code items} that is not in {@code excluded}. */
  private void recordSetDifference(String prefix, Set<String> items, Set<String> excluded) {
    items.stream().filter(item -> !excluded.contains(item)).forEach(item -> outputLines.add(prefix + item));
  }
}
