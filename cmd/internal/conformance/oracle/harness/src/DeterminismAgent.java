import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Set;
import org.objectweb.asm.*;

/**
 * A Java agent that makes the ResourceManager deterministic by rewriting its classes as they load. It substitutes a
 * scripted clock, makes hash tables iterate in insertion order, and disables servers and timer threads. It changes no
 * scheduling logic.
 */
public final class DeterminismAgent implements ClassFileTransformer {
  private static final String RM_PACKAGE = "org/apache/hadoop/yarn/server/resourcemanager/";
  private static final String UTIL_PACKAGE = "org/apache/hadoop/yarn/util/";
  /** The methods whose bodies are removed. A name without UTIL_PACKAGE is relative to RM_PACKAGE. */
  private static final Set<String> DISABLED_METHODS = Set.of(
      UTIL_PACKAGE + "AbstractLivelinessMonitor$PingChecker.run",
      "ResourceManager.startWepApp",
      "AdminService.serviceStart",
      "ClientRMService.serviceStart",
      "ResourceTrackerService.serviceStart",
      "ApplicationMasterService.serviceStart",
      "monitor/SchedulingMonitor.schedulePreemptionChecker",
      "scheduler/AbstractYarnScheduler$UpdateThread.work",
      "scheduler/fair/FairScheduler.startSchedulerThreads");

  static volatile long currentTimeMillis;

  /** Returns the scripted time. The rewritten classes call it in place of the system clock. */
  public static long getCurrentTimeMillis() {
    return currentTimeMillis;
  }

  /** Installs the agent. The JVM calls it before {@code main}. */
  public static void premain(String args, Instrumentation instrumentation) {
    instrumentation.addTransformer(new DeterminismAgent());
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String className, Class<?> redefinedClass, ProtectionDomain domain, byte[] bytecode) {
    if (className == null || !shouldRewriteClass(className)) {
      return null;
    }
    ClassWriter writer = new ClassWriter(0);
    new ClassReader(bytecode).accept(new ClassVisitor(Opcodes.ASM9, writer) {
      @Override
      public MethodVisitor visitMethod(
          int access, String methodName, String descriptor, String signature, String[] exceptions) {
        MethodVisitor methodWriter = super.visitMethod(access, methodName, descriptor, signature, exceptions);
        if (methodName.equals("getResToObtainByPartitionForLeafQueue")) {
          return methodWriter; // Its caller relies on hash order, in which the default partition is first.
        }
        if (!DISABLED_METHODS.contains(className.replace(RM_PACKAGE, "") + "." + methodName)) {
          return new MethodRewriter(methodWriter);
        }
        writeEmptyBody(methodWriter);
        return null;
      }
    }, 0);
    return writer.toByteArray();
  }

  private static boolean shouldRewriteClass(String className) {
    return className.startsWith(RM_PACKAGE)
        || className.matches(UTIL_PACKAGE + "(SystemClock|AbstractLivelinessMonitor.*)");
  }

  private static void writeEmptyBody(MethodVisitor methodWriter) {
    methodWriter.visitCode();
    methodWriter.visitInsn(Opcodes.RETURN);
    methodWriter.visitMaxs(0, 1);
    methodWriter.visitEnd();
  }

  /** Replaces HashMap and HashSet with their Linked subclasses, and reads of the system clock with the scripted one. */
  private static final class MethodRewriter extends MethodVisitor {
    /**
     * The number of rewritten NEW instructions whose constructor call is still to come. It distinguishes
     * {@code new HashMap()} from the {@code super()} call of a subclass.
     */
    private int pendingConstructorCount;

    MethodRewriter(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    private static boolean isHashCollection(String className) {
      return className.equals("java/util/HashMap") || className.equals("java/util/HashSet");
    }

    private static boolean isClockMethod(String owner, String methodName) {
      return owner.equals("java/lang/System") && methodName.equals("currentTimeMillis")
          || owner.equals("org/apache/hadoop/util/Time") && methodName.matches("now|monotonicNow");
    }

    @Override
    public void visitTypeInsn(int opcode, String className) {
      if (opcode == Opcodes.NEW && isHashCollection(className)) {
        pendingConstructorCount++;
        className = className.replace("Hash", "LinkedHash");
      }
      super.visitTypeInsn(opcode, className);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String methodName, String descriptor, boolean isInterface) {
      if (methodName.equals("<init>") && isHashCollection(owner) && pendingConstructorCount > 0) {
        pendingConstructorCount--;
        owner = owner.replace("Hash", "LinkedHash");
      } else if (isClockMethod(owner, methodName)) {
        owner = "DeterminismAgent";
        methodName = "getCurrentTimeMillis";
      }
      super.visitMethodInsn(opcode, owner, methodName, descriptor, isInterface);
    }
  }
}
