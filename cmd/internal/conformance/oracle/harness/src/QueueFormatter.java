import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.*;

/** Implements the step "queues", whose output is one line for each queue, with its metrics in the default partition. */
final class QueueFormatter {
  private static final String DEFAULT_PARTITION = "";

  static void addQueueLines(ResourceScheduler scheduler, List<String> outputLines) {
    if (scheduler instanceof CapacityScheduler capacityScheduler) {
      addCapacityQueueLines(capacityScheduler.getRootQueue(), outputLines);
      return;
    }
    for (FSQueue queue : ((FairScheduler) scheduler).getQueueManager().getQueues()) {
      outputLines.add("queue " + queue.getName()
          + " share=" + queue.getFairShare().getMemorySize()
          + " steady=" + queue.getSteadyFairShare().getMemorySize()
          + " used=" + ParsedStep.formatResource(queue.getResourceUsage()));
    }
  }

  private static void addCapacityQueueLines(CSQueue queue, List<String> outputLines) {
    String line = "queue " + queue.getQueuePath()
        + " min=" + ParsedStep.formatResource(queue.getEffectiveCapacity(DEFAULT_PARTITION))
        + " max=" + ParsedStep.formatResource(queue.getEffectiveMaxCapacity(DEFAULT_PARTITION))
        + " used=" + ParsedStep.formatResource(queue.getUsedResources())
        + " pending=" + ParsedStep.formatResource(queue.getQueueResourceUsage().getPending());
    if (queue instanceof AbstractLeafQueue leaf) {
      line += " am-limit=" + leaf.getAMResourceLimit().getMemorySize() + " active=" + leaf.getNumActiveApplications();
    } else {
      queue.getChildQueues().forEach(child -> addCapacityQueueLines(child, outputLines));
    }
    outputLines.add(line);
  }
}
