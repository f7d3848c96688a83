import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.hadoop.fs.FileUtil;
import org.apache.log4j.*;

/**
 * Reads cases from standard input and runs them on Hadoop's ResourceManager. For each step it prints each line of the
 * output after "> ", and then the line ".". If the configuration is invalid, it prints the reason after "# ". If a step
 * fails, it prints the exception after "! " and exits. An instance holds the state of one case.
 */
public final class Oracle {
  static final Logger LOG = Logger.getLogger(Oracle.class);

  private final Map<String, StringBuilder> caseFiles = new HashMap<>();
  private final Path configDirectory;
  private String currentFileName = "";
  /** Null until the line "-- steps --". */
  private SynchronousResourceManager rm;
  /** Null unless the ResourceManager has started. */
  private StepRunner stepRunner;

  private Oracle(Path tempDirectory) throws IOException {
    configDirectory = Files.createTempDirectory(tempDirectory, "case");
  }

  /** The only argument is a directory for the configuration files of the cases. */
  public static void main(String[] args) throws Exception {
    Logger.getRootLogger().addAppender(new ConsoleAppender(new PatternLayout("%c{1}: %m%n"), "System.err"));
    Logger.getRootLogger().setLevel(Level.toLevel(System.getenv("YARNLAB_HADOOP_LOG"), Level.OFF));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(new BufferedOutputStream(System.out), false, StandardCharsets.UTF_8);
    try {
      runCases(in, out, Path.of(args[0]));
    } catch (Throwable failure) {
      LOG.error("the step failed", failure);
      out.println("! " + formatRootCause(failure));
    }
    out.flush();
    Runtime.getRuntime().halt(0);
  }

  private static void runCases(BufferedReader in, PrintStream out, Path tempDirectory) throws Exception {
    Oracle currentCase = new Oracle(tempDirectory);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      if (line.equals("-- end --")) {
        currentCase.close();
        currentCase = new Oracle(tempDirectory);
      } else if (currentCase.rm != null || line.equals("-- steps --")) {
        List<String> output = currentCase.rm == null ? currentCase.startRm(out) : currentCase.runStep(line);
        output.forEach(text -> out.println("> " + text));
        out.println(".");
      } else {
        currentCase.addHeaderLine(line);
      }
      if (!in.ready()) {
        out.flush();
      }
    }
  }

  /** Adds {@code line} to the current configuration file, or starts a new file if it is a txtar marker. */
  private void addHeaderLine(String line) {
    if (line.matches("-- .+ --")) {
      currentFileName = line.substring("-- ".length(), line.length() - " --".length());
    } else if (!currentFileName.isEmpty()) {
      caseFiles.computeIfAbsent(currentFileName, name -> new StringBuilder()).append(line).append('\n');
    }
  }

  /** Starts the ResourceManager, and returns the output of the line "-- steps --". */
  private List<String> startRm(PrintStream out) throws Exception {
    rm = new SynchronousResourceManager(caseFiles, configDirectory);
    try {
      rm.startServices();
    } catch (RuntimeException e) {
      out.println("# " + formatRootCause(e));
      return List.of("invalid");
    }
    stepRunner = new StepRunner(rm);
    return List.of();
  }

  private List<String> runStep(String line) throws Exception {
    if (stepRunner == null || line.isBlank() || line.trim().startsWith("#")) {
      return List.of();
    }
    return stepRunner.runStep(new ParsedStep(line));
  }

  /** Formats the innermost cause of {@code failure} as one line. */
  private static String formatRootCause(Throwable failure) {
    if (failure.getCause() != null) {
      return formatRootCause(failure.getCause());
    }
    return failure.toString().replaceAll("\\s+", " ");
  }

  private void close() {
    if (rm != null) {
      rm.stop();
    }
    FileUtil.fullyDelete(configDirectory.toFile());
  }
}
