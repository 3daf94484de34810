import static shared.Report.show;

import java.lang.reflect.*;

/** The names and signatures that reflection gives are interned as far as HotSpot's are. */
public class InternedMetadata {
    record Box<T>(T content) {}

    static boolean isInterned(String text) {
        // If the text were not in the table yet, its copy would get there first.
        return new String(text).intern() == text;
    }

    public static void main(String[] args) throws Exception {
        RecordComponent component = Box.class.getRecordComponents()[0];
        Constructor<?> constructor = Box.class.getDeclaredConstructors()[0];
        StackWalker.StackFrame frame = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .walk(frames -> frames.findFirst().get());
        show("class", isInterned(Box.class.getName()), isInterned(Box.class.getSimpleName()));
        show("component", isInterned(component.getName()), isInterned(component.getGenericSignature()));
        show("members", isInterned(component.getAccessor().getName()), isInterned(Box.class.getDeclaredFields()[0].getName()));
        show("parameter", isInterned(constructor.getParameters()[0].getName()));
        show("frame", isInterned(frame.getMethodName()), isInterned(frame.getFileName()));
        show("annotation", isInterned(Old.class.getAnnotation(Deprecated.class).since()));
    }

    @Deprecated(since = "long ago")
    static class Old {}
}
