package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Run with: yarnlab serve scenario.yaml -- mvn test. */
@EnabledIfEnvironmentVariable(named = "HADOOP_CONF_DIR", matches = ".+", disabledReason = "needs yarnlab serve")
@Timeout(600)
class PreemptionTest {
  /** More steps than a test has time for, so that the job is still running whenever it is preempted. */
  private static final int ENDLESS = 1_000_000;

  @TempDir private Path researchDirectory;
  @TempDir private Path prodDirectory;

  @Test
  void losesNoWorkWithCheckpoints() throws Exception {
    assertEquals(0, countLostSteps(true));
  }

  @Test
  void losesWorkWithoutCheckpoints() throws Exception {
    assertTrue(countLostSteps(false) > 0);
  }

  /** Lets a job in prod preempt one in research, and returns how far the second worker starts behind the first. */
  private int countLostSteps(boolean checkpointsOnNotice) throws Exception {
    Path stepLog = researchDirectory.resolve(Worker.STEP_LOG);
    try (Client research = new Client("research", researchDirectory, ENDLESS, checkpointsOnNotice)) {
      research.waitForProgress();
      List<String> stepsBefore;
      try (Client prod = new Client("prod", prodDirectory, ENDLESS, true)) {
        prod.waitForProgress(); // It has the node of the first worker.
        stepsBefore = Files.readAllLines(stepLog);
        Files.delete(stepLog);
      }
      research.waitForProgress();
      return stepsBefore.size() - Integer.parseInt(Files.readAllLines(stepLog).get(0));
    }
  }
}
