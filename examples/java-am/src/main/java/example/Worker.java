package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** A process that executes numbered steps. On request it saves its progress and exits. */
public final class Worker {
  /** The exit code after a checkpoint. */
  static final int EXIT_CHECKPOINTED = 75;
  /** A file of the job's directory. It has a line for each step that any worker has executed. */
  static final String STEP_LOG = "steps.log";
  /** A file of the job's directory. It has the number of steps that need not be executed again. */
  static final String CHECKPOINT = "checkpoint";

  private static final long STEP_MILLISECONDS = 100;

  private Worker() {}

  /** Returns the file whose existence tells the worker in a container to checkpoint. */
  static Path locateCheckpointRequest(Path directory, String containerId) {
    return directory.resolve(containerId + ".preempted");
  }

  /** Returns the saved progress of the job in the directory. */
  static int readCheckpoint(Path directory) throws IOException {
    Path checkpoint = directory.resolve(CHECKPOINT);
    return Files.exists(checkpoint) ? Integer.parseInt(Files.readString(checkpoint)) : 0;
  }

  private static void writeCheckpoint(Path directory, int stepCount) throws IOException {
    Path temporary = Files.writeString(Files.createTempFile(directory, CHECKPOINT, null), String.valueOf(stepCount));
    Files.move(temporary, directory.resolve(CHECKPOINT), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Takes the job's directory and its number of steps. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path directory = Path.of(arguments[0]);
    int stepCount = Integer.parseInt(arguments[1]);
    Path checkpointRequest = locateCheckpointRequest(directory, System.getenv("CONTAINER_ID"));
    for (int step = readCheckpoint(directory); step < stepCount; step++) {
      if (Files.exists(checkpointRequest)) {
        writeCheckpoint(directory, step);
        System.exit(EXIT_CHECKPOINTED);
      }
      Thread.sleep(STEP_MILLISECONDS);
      Files.writeString(directory.resolve(STEP_LOG), step + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
    writeCheckpoint(directory, stepCount);
  }
}
