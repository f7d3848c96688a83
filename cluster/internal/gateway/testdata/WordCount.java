import java.io.File;
import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts words with MapReduce. Takes an input directory, an output directory, and a file that the maps wait for. */
public final class WordCount extends Configured implements Tool {
  /** Starts once the gate file exists, and fails if that file is not empty. */
  public static final class GatedMapper extends TokenCounterMapper {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      File gate = new File(context.getConfiguration().get("gate"));
      while (!gate.exists()) {
        Thread.sleep(100);
        context.progress();
      }
      if (gate.length() > 0) {
        throw new IOException("planned failure");
      }
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    getConf().set("gate", arguments[2]);
    Job job = Job.getInstance(getConf(), "word count");
    job.setJarByClass(WordCount.class);
    job.setMapperClass(GatedMapper.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(arguments[0]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  /** Exits with 1 if the job fails. */
  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new WordCount(), arguments));
  }
}
