import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;

/** Acts as the clients and the ApplicationMasters (AMs), through the ResourceManager's own protocols. */
final class ScriptedApps {
  /** The content of an AM's next allocate call. */
  private static final class PendingAllocate {
    final List<ResourceRequest> asks = new ArrayList<>();
    final List<ContainerId> releases = new ArrayList<>();
    final List<String> blacklistAdditions = new ArrayList<>();
    final List<String> blacklistRemovals = new ArrayList<>();
  }

  private static final class App {
    RMApp rmApp;
    int responseId;
    boolean unregistered;
    PendingAllocate pendingAllocate = new PendingAllocate();

    /** Returns whether the current attempt is in {@code state}. It is false once the AM has unregistered. */
    boolean isAttemptInState(RMAppAttemptState state) {
      RMAppAttempt attempt = rmApp.getCurrentAppAttempt();
      return !unregistered && attempt != null && attempt.getAppAttemptState() == state;
    }

    ApplicationAttemptId getAttemptId() {
      return rmApp.getCurrentAppAttempt().getAppAttemptId();
    }
  }

  private final SynchronousResourceManager rm;
  private final DecisionRecorder recorder;
  private final Map<String, App> acceptedApps = new LinkedHashMap<>();

  ScriptedApps(SynchronousResourceManager rm, DecisionRecorder recorder) {
    this.rm = rm;
    this.recorder = recorder;
  }

  /** Returns the names of the accepted applications, in submission order. */
  Collection<String> getNames() {
    return acceptedApps.keySet();
  }

  void submitApp(ParsedStep step) throws Exception {
    String name = step.getFirstArg();
    String idOption = step.options.get("id");
    int id = idOption == null ? recorder.appNames.size() + 1 : Integer.parseInt(idOption);
    ApplicationId appId = ApplicationId.newInstance(ResourceManager.getClusterTimeStamp(), id);
    var request = SubmitApplicationRequest.newInstance(createSubmissionContext(appId, step));
    recorder.appNames.put(appId, name);
    try {
      UserGroupInformation.createRemoteUser(step.options.get("user"))
          .doAs((PrivilegedExceptionAction<?>) () -> rm.getClientRMService().submitApplication(request));
    } catch (UndeclaredThrowableException | IOException e) {
      Oracle.LOG.info("submission of " + name + " rejected", e);
    }
    rm.drainEvents();
    App app = new App();
    app.rmApp = rm.getRMContext().getRMApps().get(appId);
    boolean accepted = app.rmApp != null
        && (app.rmApp.getState() == RMAppState.ACCEPTED || rm.deferredAcceptances.containsKey(appId));
    if (accepted) {
      acceptedApps.put(name, app);
      recorder.outputLines.add("accept " + name + " " + findQueuePath(appId));
    } else {
      recorder.outputLines.add("reject " + name);
    }
  }

  private static ApplicationSubmissionContext createSubmissionContext(ApplicationId appId, ParsedStep step) {
    String priorityOption = step.options.get("priority");
    Priority priority = priorityOption == null ? null : Priority.newInstance(Integer.parseInt(priorityOption));
    var launchContext = ContainerLaunchContext.newInstance(null, null, null, null, null, Map.of());
    var context = ApplicationSubmissionContext.newInstance(appId, ParsedStep.unescapeName(step.getFirstArg()),
        step.options.get("queue"), priority, launchContext, /* isUnmanagedAM= */ false,
        /* cancelTokensWhenComplete= */ true, /* maxAppAttempts= */ 0,
        ParsedStep.parseResource(step.options.get("am")));
    context.setNodeLabelExpression(step.options.get("label"));
    return context;
  }

  private String findQueuePath(ApplicationId appId) {
    var scheduler = (AbstractYarnScheduler<?, ?>) rm.getResourceScheduler();
    var queue = scheduler.getSchedulerApplications().get(appId).getQueue();
    return queue instanceof CSQueue capacityQueue ? capacityQueue.getQueuePath() : queue.getQueueName();
  }

  void startApp(String name) {
    rm.startApp(findApp(name).rmApp.getApplicationId());
  }

  void registerLaunchedAms() throws Exception {
    for (String name : acceptedApps.keySet()) {
      registerAm(name);
    }
  }

  /** Registers the AM if it is launched and not yet registered, and discards its pending requests. */
  void registerAm(String name) throws Exception {
    App app = findApp(name);
    if (app.isAttemptInState(RMAppAttemptState.LAUNCHED)) {
      var request = RegisterApplicationMasterRequest.newInstance("", 0, "");
      callAsAm(app, () -> rm.getApplicationMasterService().registerApplicationMaster(request));
      app.responseId = 0;
      app.pendingAllocate = new PendingAllocate();
      rm.drainEvents();
    }
  }

  void addResourceRequest(ParsedStep step) {
    App app = findApp(step.getFirstArg());
    Priority priority = Priority.newInstance(Integer.parseInt(step.options.getOrDefault("priority", "1")));
    String resourceName = step.options.getOrDefault("on", ResourceRequest.ANY);
    Resource capability = ParsedStep.parseResource(step.args.get(2));
    int numContainers = Integer.parseInt(step.args.get(1));
    boolean relaxLocality = !"false".equals(step.options.get("relax"));
    app.pendingAllocate.asks.add(ResourceRequest.newInstance(
        priority, resourceName, capability, numContainers, relaxLocality, step.options.get("label")));
  }

  void addRelease(RMContainer container) {
    findApp(recorder.getAppName(container)).pendingAllocate.releases.add(container.getContainerId());
  }

  void addBlacklistAdditions(String name, List<String> resourceNames) {
    findApp(name).pendingAllocate.blacklistAdditions.addAll(resourceNames);
  }

  void addBlacklistRemovals(String name, List<String> resourceNames) {
    findApp(name).pendingAllocate.blacklistRemovals.addAll(resourceNames);
  }

  /** Sends the pending requests of the AM, if it is running. */
  void sendAllocateRequest(String name, boolean showHeadroom) throws Exception {
    App app = findApp(name);
    if (!app.isAttemptInState(RMAppAttemptState.RUNNING)) {
      return;
    }
    PendingAllocate pending = app.pendingAllocate;
    app.pendingAllocate = new PendingAllocate();
    var request = AllocateRequest.newInstance(app.responseId, 0, pending.asks, pending.releases,
        ResourceBlacklistRequest.newInstance(pending.blacklistAdditions, pending.blacklistRemovals));
    try {
      AllocateResponse response = callAsAm(app, () -> rm.getApplicationMasterService().allocate(request));
      app.responseId = response.getResponseId();
      if (showHeadroom) {
        recorder.outputLines.add("headroom " + name + " " + response.getAvailableResources().getMemorySize());
      }
    } catch (UndeclaredThrowableException e) {
      if (!(e.getCause() instanceof YarnException)) {
        throw e;
      }
      Oracle.LOG.info("allocate request of " + name + " rejected", e);
      recorder.outputLines.add("refuse " + name);
    }
  }

  /** Unregisters the AM, and returns the id of its container, which has not exited yet. */
  ContainerId unregisterAm(String name) throws Exception {
    App app = findApp(name);
    var request = FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "", "");
    callAsAm(app, () -> rm.getApplicationMasterService().finishApplicationMaster(request));
    app.unregistered = true;
    return app.rmApp.getCurrentAppAttempt().getMasterContainer().getId();
  }

  void expireAm(String name) {
    rm.enqueueEvent(new RMAppAttemptEvent(findApp(name).getAttemptId(), RMAppAttemptEventType.EXPIRE));
  }

  void killApp(String name) {
    ApplicationId appId = findApp(name).rmApp.getApplicationId();
    rm.enqueueEvent(new RMAppEvent(appId, RMAppEventType.KILL, "killed by an administrator"));
  }

  private App findApp(String name) {
    return ParsedStep.resolveName("app", acceptedApps, name);
  }

  /** Runs {@code call} with the AMRMToken of the current attempt, by which the ResourceManager identifies an AM. */
  private static <T> T callAsAm(App app, PrivilegedExceptionAction<T> call) throws Exception {
    UserGroupInformation caller = UserGroupInformation.createRemoteUser(app.getAttemptId().toString());
    caller.addTokenIdentifier(new AMRMTokenIdentifier(app.getAttemptId(), 0));
    return caller.doAs(call);
  }
}
