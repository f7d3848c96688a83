import java.lang.reflect.Field;
import java.util.*;
import java.util.concurrent.PriorityBlockingQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** Does the work of the Fair Scheduler's update thread, preemption thread and kill timer, on the scripted clock. */
final class FairSchedulerThreads {
  private record ScheduledKill(long dueTimeMillis, TimerTask task) { }

  private final FairScheduler scheduler;
  /** The FSPreemptionThread, which is never started, or null if preemption is disabled. */
  private final Object preemptionThread;
  private final Queue<ScheduledKill> scheduledKills = new ArrayDeque<>();

  FairSchedulerThreads(FairScheduler scheduler) throws Exception {
    this.scheduler = scheduler;
    preemptionThread = findPrivateField(scheduler, "preemptionThread").get(scheduler);
    if (preemptionThread != null) {
      replacePreemptionTimer();
      replaceStarvedAppQueue();
    }
  }

  /** Makes the preemption thread add its kill tasks to scheduledKills. */
  private void replacePreemptionTimer() throws Exception {
    Field timerField = findPrivateField(preemptionThread, "preemptionTimer");
    ((Timer) timerField.get(preemptionThread)).cancel();
    Timer scriptedTimer = new Timer(true) {
      @Override
      public void schedule(TimerTask task, long delayMillis) {
        scheduledKills.add(new ScheduledKill(DeterminismAgent.currentTimeMillis + delayMillis, task));
      }
    };
    scriptedTimer.cancel(); // Stops its thread, which is not needed.
    timerField.set(preemptionThread, scriptedTimer);
  }

  /**
   * Replaces the queue of starved applications with one that does not block. The preemption thread's loop ends on an
   * interrupt, so {@code take} throws InterruptedException when the queue is empty. Hadoop's comparator never reports a
   * tie, so applications that it does not order consistently are taken in insertion order.
   */
  @SuppressWarnings("unchecked")
  private void replaceStarvedAppQueue() throws Exception {
    Object starvedApps = findPrivateField(scheduler.getContext(), "starvedApps").get(scheduler.getContext());
    Field queueField = findPrivateField(starvedApps, "appsToProcess");
    var comparator = ((PriorityBlockingQueue<Object>) queueField.get(starvedApps)).comparator();
    queueField.set(starvedApps, new PriorityBlockingQueue<Object>() {
      private final List<Object> apps = new ArrayList<>();

      @Override
      public boolean add(Object app) {
        return apps.add(app);
      }

      @Override
      public boolean contains(Object app) {
        return apps.contains(app);
      }

      @Override
      public Object take() throws InterruptedException {
        Object first = apps.stream()
            .reduce((a, b) -> comparator.compare(b, a) < 0 && comparator.compare(a, b) > 0 ? b : a)
            .orElseThrow(InterruptedException::new);
        apps.remove(first);
        return first;
      }
    });
  }

  /** Updates the fair shares, and then preempts for each starved application. */
  void runUpdateAndPreemption() throws Exception {
    scheduler.update();
    if (preemptionThread != null) {
      var workMethod = preemptionThread.getClass().getMethod("work");
      workMethod.setAccessible(true);
      workMethod.invoke(preemptionThread);
    }
  }

  void killOverdueContainers() {
    while (!scheduledKills.isEmpty() && scheduledKills.peek().dueTimeMillis <= DeterminismAgent.currentTimeMillis) {
      scheduledKills.poll().task.run();
    }
  }

  /** Returns the field {@code name} that the class of {@code owner} declares, made accessible. */
  static Field findPrivateField(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
