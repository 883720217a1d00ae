// Tests and trains a MOA classifier for stream.py. Arguments: ARFF file, classifier, most passes.
// Prints the rows it got right, its best time in nanoseconds, its leaves and its bytes.
import com.yahoo.labs.samoa.instances.Instance;
import java.util.*;
import moa.classifiers.Classifier;
import moa.core.*;

public class MoaDriver {
  public static void main(String[] args) throws Exception {
    var stream = new moa.streams.ArffFileStream(args[0], -1);
    var rows = new ArrayList<Instance>();
    while (stream.hasMoreInstances()) rows.add(stream.nextInstance().getData());
    long best = Long.MAX_VALUE, correct = 0;
    Classifier model = null;
    long deadline = System.nanoTime() + 15_000_000_000L;
    for (int pass = 0; pass < Integer.parseInt(args[2]) && System.nanoTime() < deadline; pass++) {
      model = (Classifier) moa.options.ClassOption.cliStringToObject(
          args[1], Classifier.class, null);
      model.setModelContext(stream.getHeader());
      model.prepareForUse();
      correct = 0;
      long start = System.nanoTime();
      for (Instance row : rows) {
        double[] votes = model.getVotesForInstance(row);
        if (votes.length > 0 && Utils.maxIndex(votes) == (int) row.classValue()) correct++;
        model.trainOnInstance(row);
      }
      best = Math.min(best, System.nanoTime() - start);
    }
    Classifier[] trees = model.getSublearners() instanceof Classifier[] members
        ? members : new Classifier[] {model};
    var text = new StringBuilder();  // the adaptive tree's own leaf counter can go negative
    for (Classifier tree : trees)
      ((moa.classifiers.AbstractClassifier) tree).getModelDescription(text, 0);
    long leaves = text.toString().lines().filter(l -> l.trim().startsWith("Leaf ")).count();
    // The members of this ensemble cannot be serialized.
    long bytes = model instanceof moa.classifiers.meta.StreamingRandomPatches
        ? 0 : SerializeUtils.measureObjectByteSize(model);
    System.out.println(correct + " " + best + " " + leaves + " " + bytes);
  }
}
