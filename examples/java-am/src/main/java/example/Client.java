package example;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Submits one job, and checks its result. All processes share this machine's file system and class path. */
public final class Client implements AutoCloseable {
  private static final long POLL_MILLISECONDS = 100;

  private final YarnClient yarn = YarnClient.createYarnClient();
  private final Path directory;
  private final int stepCount;
  private final ApplicationId id;

  /** Submits a job that keeps its files in the directory. */
  Client(String queue, Path directory, int stepCount, boolean checkpointsOnNotice) throws IOException, YarnException {
    this.directory = directory;
    this.stepCount = stepCount;
    yarn.init(new YarnConfiguration());
    yarn.start();
    ApplicationSubmissionContext submission = yarn.createApplication().getApplicationSubmissionContext();
    submission.setApplicationName(checkpointsOnNotice ? "with checkpoints" : "without checkpoints");
    submission.setQueue(queue);
    submission.setResource(Resource.newInstance(1024, 1));
    submission.setAMContainerSpec(
        buildLaunchContext(ApplicationMaster.class, directory, stepCount, checkpointsOnNotice));
    id = yarn.submitApplication(submission);
  }

  /** Takes a queue and a number of steps. It fails unless the job executes every step. */
  public static void main(String[] arguments) throws Exception {
    Path directory = Files.createTempDirectory("java-am");
    try (Client client = new Client(arguments[0], directory, Integer.parseInt(arguments[1]), true)) {
      System.out.println("steps executed twice: " + client.waitForResult());
    }
  }

  /** Returns the context that runs a main class with the class path of this process. */
  static ContainerLaunchContext buildLaunchContext(Class<?> mainClass, Object... arguments) {
    List<String> classPath = new ArrayList<>(List.of("{{HADOOP_CONF_DIR}}"));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      classPath.add(new File(entry).getAbsolutePath());
    }
    List<String> command = new ArrayList<>(List.of("{{JAVA_HOME}}/bin/java", "-Xmx128m", mainClass.getName()));
    for (Object argument : arguments) {
      command.add("'" + argument + "'");
    }
    command.add("1><LOG_DIR>/stdout 2><LOG_DIR>/stderr");
    Map<String, String> environment = Map.of("CLASSPATH", String.join("<CPS>", classPath));
    return ContainerLaunchContext.newInstance(Map.of(), environment, command, Map.of(), null, Map.of());
  }

  /** Returns when the worker has logged a step. */
  void waitForProgress() throws InterruptedException {
    while (directory.resolve(Worker.STEP_LOG).toFile().length() == 0) {
      Thread.sleep(POLL_MILLISECONDS);
    }
  }

  /** Waits for the end of the job, and returns the number of steps that were lost and executed again. */
  int waitForResult() throws IOException, InterruptedException, YarnException {
    ApplicationReport report = yarn.getApplicationReport(id);
    while (report.getFinalApplicationStatus() == FinalApplicationStatus.UNDEFINED) {
      Thread.sleep(POLL_MILLISECONDS);
      report = yarn.getApplicationReport(id);
    }
    int doneCount = Worker.readCheckpoint(directory);
    if (report.getFinalApplicationStatus() != FinalApplicationStatus.SUCCEEDED || doneCount != stepCount) {
      throw new IllegalStateException(String.format("%s is %s with %d of %d steps done. %s",
          id, report.getFinalApplicationStatus(), doneCount, stepCount, report.getDiagnostics()));
    }
    return Files.readAllLines(directory.resolve(Worker.STEP_LOG)).size() - stepCount;
  }

  /** Kills the job unless it has ended. */
  @Override
  public void close() throws IOException, YarnException {
    yarn.killApplication(id);
    yarn.close();
  }
}
