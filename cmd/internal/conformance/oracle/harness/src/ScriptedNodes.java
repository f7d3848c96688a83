import java.util.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.server.api.protocolrecords.*;
import org.apache.hadoop.yarn.server.api.records.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.*;

/** Acts as the NodeManagers, through the ResourceManager's own protocol. */
final class ScriptedNodes {
  private static final int NODE_MANAGER_PORT = 8041;
  private static final int HTTP_PORT = 8042;
  /** In a NodeId, this port selects every NodeManager on the host. */
  private static final int WILDCARD_PORT = 0;
  private static final int FAILURE_EXIT_CODE = 1;

  private static final class Node {
    NodeId id;
    int responseId;
    final Set<ContainerId> runningContainers = new LinkedHashSet<>();
    /** The exit statuses that the next heartbeat reports. */
    final Map<ContainerId, Integer> exitStatuses = new LinkedHashMap<>();
  }

  private final SynchronousResourceManager rm;
  private final Map<String, Node> registeredNodes = new LinkedHashMap<>();

  ScriptedNodes(SynchronousResourceManager rm) {
    this.rm = rm;
  }

  /** Returns the names of the registered nodes, in registration order. */
  Collection<String> getNames() {
    return registeredNodes.keySet();
  }

  /** Registers a node. {@code label} is null for the default partition. */
  void registerNode(String name, String rack, Resource capability, String label) throws Exception {
    Node node = new Node();
    node.id = NodeId.newInstance(name, NODE_MANAGER_PORT);
    registeredNodes.put(name, node);
    SynchronousResourceManager.ScriptedRackMapping.RACKS_BY_HOST.put(name, rack);
    if (label != null) {
      NodeId host = NodeId.newInstance(name, WILDCARD_PORT);
      rm.getRMContext().getNodeLabelManager().replaceLabelsOnNode(Map.of(host, Set.of(label)));
    }
    var request = RegisterNodeManagerRequest.newInstance(node.id, HTTP_PORT, capability, "3.5.0", List.of(), List.of());
    request.setNodeStatus(createNodeStatus(node, List.of()));
    var response = rm.getResourceTrackerService().registerNodeManager(request);
    if (response.getNodeAction() != NodeAction.NORMAL) {
      throw new IllegalArgumentException(response.getDiagnosticsMessage());
    }
  }

  void expireNode(String name) {
    rm.enqueueEvent(new RMNodeEvent(findNode(name).id, RMNodeEventType.EXPIRE));
    registeredNodes.remove(name);
  }

  void launchContainer(RMContainer container) {
    findNode(container.getNodeId().getHost()).runningContainers.add(container.getContainerId());
  }

  void exitContainer(RMContainer container, String cause) {
    Node node = findNode(container.getNodeId().getHost());
    node.runningContainers.remove(container.getContainerId());
    node.exitStatuses.put(container.getContainerId(), convertToExitStatus(cause));
  }

  /**
   * Returns the status that a NodeManager reports for {@code cause}. A NodeManager is not told why the ResourceManager
   * kills a container, so all such causes have the same status.
   */
  private static int convertToExitStatus(String cause) {
    return switch (cause) {
      case "done" -> ContainerExitStatus.SUCCESS;
      case "failed" -> FAILURE_EXIT_CODE;
      case "stopped", "checkpointed" -> ContainerExitStatus.KILLED_BY_APPMASTER;
      case "node-lost", "refused" -> ContainerExitStatus.ABORTED;
      default -> ContainerExitStatus.KILLED_BY_RESOURCEMANAGER;
    };
  }

  /** Sends a heartbeat. Except in manual mode, the containers that the response kills are reported by the next one. */
  void sendHeartbeat(String name) throws Exception {
    Node node = findNode(name);
    if (!rm.manualMode) {
      launchAcquiredContainers(node);
    }
    List<ContainerStatus> statuses = new ArrayList<>();
    node.runningContainers.forEach(id -> statuses.add(ContainerStatus.newInstance(id, ContainerState.RUNNING, "", 0)));
    node.exitStatuses.forEach(
        (id, exitStatus) -> statuses.add(ContainerStatus.newInstance(id, ContainerState.COMPLETE, "", exitStatus)));
    node.exitStatuses.clear();
    var request = NodeHeartbeatRequest.newInstance(createNodeStatus(node, statuses),
        rm.getRMContext().getContainerTokenSecretManager().getCurrentKey(),
        rm.getRMContext().getNMTokenSecretManager().getCurrentKey(), null);
    var response = rm.getResourceTrackerService().nodeHeartbeat(request);
    node.responseId = response.getResponseId();
    if (!rm.manualMode) {
      response.getContainersToCleanup().forEach(id -> node.exitStatuses.put(id, ContainerExitStatus.SUCCESS));
    }
  }

  /** Sets the running containers of {@code node} to those that their ApplicationMasters have acquired. */
  private void launchAcquiredContainers(Node node) {
    node.runningContainers.clear();
    var schedulerNode = rm.getResourceScheduler().getSchedulerNode(node.id);
    for (RMContainer container : schedulerNode.getCopiedListOfRunningContainers()) {
      boolean acquired = container.getState() != RMContainerState.ALLOCATED;
      if (acquired && !node.exitStatuses.containsKey(container.getContainerId())) {
        node.runningContainers.add(container.getContainerId());
      }
    }
  }

  private Node findNode(String name) {
    return ParsedStep.resolveName("node", registeredNodes, name);
  }

  private static NodeStatus createNodeStatus(Node node, List<ContainerStatus> containerStatuses) {
    return NodeStatus.newInstance(node.id, node.responseId, containerStatuses, List.of(),
        NodeHealthStatus.newInstance(true, "", 0), null, null, null);
  }
}
