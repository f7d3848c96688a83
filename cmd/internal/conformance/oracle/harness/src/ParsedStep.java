import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.yarn.api.records.Resource;

/** A step, split into its command, positional arguments and KEY=VALUE options. */
final class ParsedStep {
  /** The index of the first custom type in a resource, which starts with memory and vcores. */
  private static final int FIRST_CUSTOM_INDEX = 2;

  final String command;
  final List<String> args = new ArrayList<>();
  /** The values are unescaped. */
  final Map<String, String> options = new HashMap<>();

  ParsedStep(String line) {
    for (String field : line.trim().split("\\s+")) {
      String[] keyAndValue = field.split("=", 2);
      if (keyAndValue.length == 2) {
        options.put(keyAndValue[0], unescapeName(keyAndValue[1]));
      } else {
        args.add(field);
      }
    }
    command = args.remove(0);
  }

  /** Decodes the percent-encoding of a name. A plus sign is literal. */
  static String unescapeName(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
  }

  String getFirstArg() {
    return args.get(0);
  }

  List<String> getRemainingArgs() {
    return args.subList(1, args.size());
  }

  /** Parses MB,VCORES[,NAME:AMOUNT...]. */
  static Resource parseResource(String text) {
    String[] parts = text.split(",");
    Resource resource = Resource.newInstance(Long.parseLong(parts[0]), Integer.parseInt(parts[1]));
    for (int i = FIRST_CUSTOM_INDEX; i < parts.length; i++) {
      String[] nameAndAmount = parts[i].split(":");
      resource.setResourceValue(nameAndAmount[0], Long.parseLong(nameAndAmount[1]));
    }
    return resource;
  }

  /** Inverts {@link #parseResource}. It omits the custom types whose amount is 0. */
  static String formatResource(Resource resource) {
    StringBuilder text = new StringBuilder(resource.getMemorySize() + "," + resource.getVirtualCores());
    var amounts = resource.getResources();
    for (int i = FIRST_CUSTOM_INDEX; i < amounts.length; i++) {
      if (amounts[i].getValue() != 0) {
        text.append(',').append(amounts[i].getName()).append(':').append(amounts[i].getValue());
      }
    }
    return text.toString();
  }

  /** Returns the value for {@code name}, or throws an exception that describes {@code name} as a {@code kind}. */
  static <T> T resolveName(String kind, Map<String, T> valuesByName, String name) {
    return Objects.requireNonNull(valuesByName.get(name), () -> "unknown " + kind + " " + name);
  }
}
