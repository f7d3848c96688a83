import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.*;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** Hadoop's ResourceManager, with a dispatcher that handles all events on the calling thread. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class SynchronousResourceManager extends ResourceManager {
  private static final long CLUSTER_TIMESTAMP = 1_700_000_000_000L;
  /** The clock value at time 0 of a case. It is after the ResourceManager's start-up grace periods. */
  static final long CASE_START_MILLIS = CLUSTER_TIMESTAMP + 60_000;

  /** The resource types of the first case. Hadoop cannot change them within one JVM. */
  private static Set<String> jvmResourceTypes;

  private final Queue<Event> eventQueue = new ArrayDeque<>();
  private final Map<Class<?>, List<EventHandler>> handlersByEventType = new HashMap<>();
  private final Map<String, StringBuilder> caseFiles;
  private final Path configDirectory;
  /** Receives each event before it is handled. */
  Consumer<Event<?>> eventObserver = event -> { };
  /** Whether an explicit step is needed to start an application, launch a container or fire a timer. */
  boolean manualMode;
  /** The APP_ACCEPTED events that manual mode holds back until the step "start". */
  final Map<ApplicationId, Event> deferredAcceptances = new HashMap<>();

  /** {@code caseFiles} has the contents by file name, and {@code configDirectory} is an empty directory for them. */
  SynchronousResourceManager(Map<String, StringBuilder> caseFiles, Path configDirectory) {
    this.caseFiles = caseFiles;
    this.configDirectory = configDirectory;
  }

  /** Resolves each host to the rack that its step "node" names. */
  public static final class ScriptedRackMapping extends CachedDNSToSwitchMapping {
    static final Map<String, String> RACKS_BY_HOST = new HashMap<>();

    public ScriptedRackMapping() {
      super(null);
    }

    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream().map(host -> RACKS_BY_HOST.getOrDefault(host, "/default-rack")).toList();
    }
  }

  /** Writes the case's files that are directly in {@code caseDirectory}, which is empty or ends with a slash. */
  private void writeConfigFiles(String caseDirectory) throws IOException {
    for (String name : List.of("core-site.xml", "yarn-site.xml", "capacity-scheduler.xml", "resource-types.xml")) {
      Files.writeString(configDirectory.resolve(name), "<configuration/>");
    }
    for (var file : caseFiles.entrySet()) {
      String name = Path.of(file.getKey()).getFileName().toString();
      if (file.getKey().equals(caseDirectory + name)) {
        Files.writeString(configDirectory.resolve(name), file.getValue());
      }
    }
  }

  /** Initializes and starts the ResourceManager. It throws a RuntimeException if the configuration is invalid. */
  void startServices() throws IOException {
    writeConfigFiles("");
    // Parts of Hadoop read the configuration files again, from the class path.
    URL[] classPath = {configDirectory.toUri().toURL()};
    Thread.currentThread().setContextClassLoader(new URLClassLoader(classPath, getClass().getClassLoader()));
    Configuration conf = createConfiguration();
    resetStaticState(conf);

    DeterminismAgent.currentTimeMillis = CASE_START_MILLIS;
    init(conf);
    NullRMStateStore store = new NullRMStateStore() {
      @Override
      protected EventHandler getRMStateStoreEventHandler() {
        return rmStateStoreEventHandler; // Bypasses the store's asynchronous dispatcher.
      }
    };
    store.init(conf);
    setRMStateStore(store);
    start();
    setClusterTimeStamp(CLUSTER_TIMESTAMP);
    drainEvents();
  }

  private Configuration createConfiguration() {
    Configuration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_CONFIGURATION_PROVIDER_CLASS,
        "org.apache.hadoop.yarn.FileSystemBasedConfigurationProvider");
    conf.set(YarnConfiguration.FS_BASED_RM_CONF_STORE, configDirectory.toUri().toString());
    conf.set(YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR, configDirectory.resolve("labels").toUri().toString());
    conf.set(YarnConfiguration.FS_NODE_ATTRIBUTE_STORE_ROOT_DIR,
        configDirectory.resolve("attributes").toUri().toString());
    conf.set("yarn.scheduler.fair.allocation.file", configDirectory.resolve("fair-scheduler.xml").toString());
    conf.set("yarn.scheduler.capacity.schedule-asynchronously.enable", "false");
    conf.set("yarn.scheduler.fair.continuous-scheduling-enabled", "false");
    conf.set("net.topology.node.switch.mapping.impl", ScriptedRackMapping.class.getName());
    conf.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
    conf.set("hadoop.security.token.service.use_ip", "false");
    return conf;
  }

  /** Resets the state that Hadoop keeps in static fields, because one JVM runs many cases. */
  private static void resetStaticState(Configuration conf) {
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.shutdown();
    DefaultMetricsSystem.setMiniClusterMode(true);
    Set<String> resourceTypes = Set.copyOf(ResourceUtils.resetResourceTypes(conf).keySet());
    if (jvmResourceTypes != null && !jvmResourceTypes.equals(resourceTypes)) {
      throw new Error("resource types " + resourceTypes + " need a new JVM: this one has " + jvmResourceTypes);
    }
    jvmResourceTypes = resourceTypes;
    Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(conf);
    org.apache.hadoop.yarn.security.YarnAuthorizationProvider.destroy();
    org.apache.hadoop.security.SecurityUtil.setConfiguration(conf);
  }

  /** Also makes the current time the start time of the ResourceManager, as time 0 is in a simulation. */
  void enableManualMode() {
    manualMode = true;
    setClusterTimeStamp(DeterminismAgent.currentTimeMillis - 1);
  }

  /** Refreshes the queues from the case's directory refresh-VERSION, and returns whether Hadoop accepted its files. */
  boolean refreshQueues(String version) throws IOException {
    writeConfigFiles("refresh-" + version + "/");
    try {
      getRMContext().getRMAdminService().refreshQueues();
      return true;
    } catch (IOException | YarnException e) {
      Oracle.LOG.info("refresh " + version + " rejected", e);
      return false;
    }
  }

  void enqueueEvent(Event event) {
    if (manualMode && event.getType() == RMAppEventType.APP_ACCEPTED) {
      deferredAcceptances.put(((RMAppEvent) event).getApplicationId(), event);
    } else {
      eventQueue.add(event);
    }
  }

  void startApp(ApplicationId appId) {
    Event acceptance = deferredAcceptances.remove(appId);
    if (acceptance != null) {
      eventQueue.add(acceptance);
    }
  }

  /** Handles the queued events, and those that they cause, in FIFO order. */
  void drainEvents() {
    while (!eventQueue.isEmpty()) {
      Event event = eventQueue.remove();
      eventObserver.accept(event);
      for (EventHandler handler : handlersByEventType.get(event.getType().getDeclaringClass())) {
        handler.handle(event);
      }
    }
  }

  @Override
  protected Dispatcher createDispatcher() {
    return new Dispatcher() {
      @Override
      public EventHandler<Event> getEventHandler() {
        return SynchronousResourceManager.this::enqueueEvent;
      }

      @Override
      public void register(Class<? extends Enum> eventType, EventHandler handler) {
        handlersByEventType.computeIfAbsent(eventType, key -> new ArrayList<>()).add(handler);
      }
    };
  }

  @Override
  protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
    return event -> scheduler.handle(event);
  }

  /** Returns a launcher that reports each ApplicationMaster as launched as soon as its container is allocated. */
  @Override
  protected ApplicationMasterLauncher createAMLauncher() {
    return new ApplicationMasterLauncher(rmContext) {
      @Override
      public void handle(AMLauncherEvent event) {
        if (event.getType() == AMLauncherEventType.LAUNCH) {
          enqueueEvent(new RMAppAttemptEvent(event.getAppAttempt().getAppAttemptId(), RMAppAttemptEventType.LAUNCHED,
              DeterminismAgent.currentTimeMillis));
        }
      }
    };
  }
}
