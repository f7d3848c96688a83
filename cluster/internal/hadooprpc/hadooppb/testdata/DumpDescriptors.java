import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;

/** Writes the descriptors of Hadoop's protocols to standard output, as a FileDescriptorSet. */
public final class DumpDescriptors {
  private DumpDescriptors() {}

  /** Takes the names of classes that protoc generated. */
  public static void main(String[] classNames) throws Exception {
    Map<String, FileDescriptor> files = new LinkedHashMap<>();
    for (String className : classNames) {
      addWithImports((FileDescriptor) Class.forName(className).getMethod("getDescriptor").invoke(null), files);
    }
    FileDescriptorSet.Builder set = FileDescriptorSet.newBuilder();
    files.values().forEach(file -> set.addFile(file.toProto()));
    set.build().writeTo(System.out);
    System.out.flush();
  }

  private static void addWithImports(FileDescriptor file, Map<String, FileDescriptor> files) {
    file.getDependencies().forEach(dependency -> addWithImports(dependency, files));
    files.putIfAbsent(file.getName(), file);
  }
}
