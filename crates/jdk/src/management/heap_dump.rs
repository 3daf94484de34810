//! Heap dumps in the HPROF format, version 1.0.2. An object's ID is its address, and a class's that
//! of its mirror.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Instant, UNIX_EPOCH};

use classfile::BasicType;
use heap::{Cause, ShapeKind};
use runtime::{Class, Field, Handle, Object, Thread, Throws, World, field, vm};
use rustc_hash::FxHashMap;

use super::flags::{self, Setting};
use crate::platform::process::create_private_file;
use crate::table::natives;

natives! {
    "com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0" => dump_for_bean,
    }
}

fn dump_for_bean(cx: &mut Thread, _: Handle, path: String, only_live: bool) -> Throws<()> {
    if only_live {
        cx.collect(Cause::Explicit);
    }
    heap_dump(cx, path.as_ref())
        .map(drop)
        .map_err(|error| cx.throw("java/io/IOException", error))
}

/// `-XX:+HeapDumpOnOutOfMemoryError`.
pub(crate) fn dump_on_out_of_memory(cx: &mut Thread, message: &str) {
    let config = crate::config();
    let is_on = match flags::changed("HeapDumpOnOutOfMemoryError") {
        Some(setting) => setting == Setting::Switch(true),
        None => config.heap_dump_on_out_of_memory,
    };
    if !is_on {
        return;
    }
    let place = match flags::changed("HeapDumpPath") {
        Some(setting) => PathBuf::from(setting.to_string()),
        None => config.heap_dump_path.clone().unwrap_or_default(),
    };
    let mut path = xlog::expand(&place);
    if path.is_dir() || path.as_os_str().is_empty() {
        path.push(format!("java_pid{}.hprof", std::process::id()));
    }
    _ = writeln!(
        io::stdout(),
        "java.lang.OutOfMemoryError: {message}\nDumping heap to {} ...",
        path.display()
    );
    let outcome = dump_heap(cx, &path);
    _ = writeln!(io::stdout(), "{outcome}");
}

/// Writes a dump, and says in HotSpot's words how that went. Needs no room in the heap.
pub fn dump_heap(cx: &mut Thread, path: &Path) -> String {
    let started = Instant::now();
    match heap_dump(cx, path) {
        Ok(size) => {
            let seconds = started.elapsed().as_secs_f64();
            format!("Heap dump file created [{size} bytes in {seconds:.3} secs]")
        }
        Err(error) => format!("Unable to create {}: {error}", path.display()),
    }
}

/// Writes a new file that only its owner can read, and returns its size.
fn heap_dump(cx: &mut Thread, path: &Path) -> io::Result<u64> {
    let file = create_private_file(path)?;
    cx.stop_the_world(|cx, world| {
        let mut dump = Dump {
            cx,
            file: BufWriter::new(file),
            segment: Vec::new(),
            names: FxHashMap::default(),
        };
        dump.write(world)?;
        dump.file.stream_position()
    })
}

// Records.
const UTF8: u8 = 0x01;
const LOAD_CLASS: u8 = 0x02;
const FRAME: u8 = 0x04;
const TRACE: u8 = 0x05;
const SEGMENT: u8 = 0x1c;
const END: u8 = 0x2c;
// The records within a segment.
const ROOT_GLOBAL: u8 = 0x01;
const ROOT_FRAME: u8 = 0x03;
const ROOT_STICKY_CLASS: u8 = 0x05;
const ROOT_THREAD: u8 = 0x08;
const CLASS: u8 = 0x20;
const INSTANCE: u8 = 0x21;
const REFERENCE_ARRAY: u8 = 0x22;
const PRIMITIVE_ARRAY: u8 = 0x23;

/// The empty trace that stands for every object's unknown allocation site.
const NO_TRACE: u32 = 1;
const SEGMENT_SIZE: usize = 1 << 20;

/// Appends integers to a `Vec<u8>`, big-endian, each as wide as its type.
macro_rules! put {
    ($bytes:expr, $($value:expr),*) => {{ $($bytes.extend($value.to_be_bytes());)* }};
}

/// A type's tag and size.
fn layout(basic_type: BasicType) -> (u8, usize) {
    match basic_type {
        BasicType::Reference => (2, size_of::<u64>()),
        // The codes of `newarray`.
        primitive => (
            [4, 8, 5, 9, 10, 11, 6, 7][primitive as usize],
            primitive.size(),
        ),
    }
}

fn id(object: Option<Object<'_>>) -> u64 {
    object.map_or(0, |object| object.address() as u64)
}

fn class_id(class: &Class) -> u64 {
    class.mirror_root().get().address() as u64
}

fn instance_fields(class: &Class) -> impl Iterator<Item = &Field> {
    class.fields().iter().filter(|field| !field.is_static())
}

/// The bytes of an instance's fields in the dump.
fn fields_size(class: &'static Class) -> u32 {
    class
        .ancestry()
        .flat_map(instance_fields)
        .map(|field| layout(field.basic_type).1 as u32)
        .sum()
}

/// Appends the value at `offset` in `object`.
fn put_value(bytes: &mut Vec<u8>, object: Object<'_>, offset: usize, basic_type: BasicType) {
    match (basic_type, &object.bytes()[offset..][..basic_type.size()]) {
        (BasicType::Reference, &[a, b, c, d]) => {
            put!(
                bytes,
                (heap::Ref::from_bits(u32::from_ne_bytes([a, b, c, d])).address() as u64)
            )
        }
        (_, value) => bytes.extend(value.iter().rev()),
    }
}

struct Dump<'a> {
    cx: &'a Thread,
    file: BufWriter<File>,
    /// The part of the current segment that has not been written.
    segment: Vec<u8>,
    names: FxHashMap<&'static str, u64>,
}

impl Dump<'_> {
    fn write(&mut self, world: &World) -> io::Result<()> {
        let mut header = b"JAVA PROFILE 1.0.2\0".to_vec();
        put!(
            header,
            8u32,
            (UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
        );
        self.file.write_all(&header)?;

        let mut classes = vm().classes(self.cx);
        classes.retain(|class| !class.is_primitive() && class_id(class) != 0);
        for class in &classes {
            let name = self.name(class.name)?;
            class
                .fields()
                .iter()
                .try_for_each(|field| self.name(field.name).map(drop))?;
            self.record(LOAD_CLASS, 0, |body| {
                put!(body, class.word(), class_id(class), NO_TRACE, name)
            })?;
        }
        self.record(TRACE, 0, |body| put!(body, NO_TRACE, 0u32, 0u32))?;
        let threads = || {
            (1..).zip(
                world
                    .threads()
                    .filter(|thread| !thread.peer().object.get().is_null()),
            )
        };
        threads().try_for_each(|(serial, thread)| self.trace(serial, thread))?;

        classes
            .into_iter()
            .try_for_each(|class| self.class(class))?;
        let mut result = Ok(());
        world.for_each_object(self.cx, |object| {
            if result.is_ok() {
                result = self.object(object);
            }
        });
        result?;
        let (cx, bytes) = (self.cx, &mut self.segment);
        for (serial, thread) in threads() {
            put!(
                bytes,
                ROOT_THREAD,
                id(cx.object_in(&thread.peer().object)),
                serial,
                (NO_TRACE + serial)
            );
            world.for_each_root_of(cx, thread, |object| {
                put!(bytes, ROOT_FRAME, id(Some(object)), serial, -1i32)
            });
        }
        world.for_each_shared_root(cx, |object| {
            if is_dumped_as_class(object) {
                put!(bytes, ROOT_STICKY_CLASS, id(Some(object)))
            } else {
                put!(bytes, ROOT_GLOBAL, id(Some(object)), 0u64)
            }
        });
        self.end_segment(0)?;
        self.record(END, 0, |_| ())
    }

    /// Writes a record, but for its last `more` bytes.
    fn record(&mut self, tag: u8, more: usize, fill: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let (mut header, mut body) = (Vec::new(), Vec::new());
        fill(&mut body);
        put!(header, tag, 0u32, ((body.len() + more) as u32));
        self.file.write_all(&header)?;
        self.file.write_all(&body)
    }

    fn end_segment(&mut self, more: usize) -> io::Result<()> {
        let segment = std::mem::take(&mut self.segment);
        self.record(SEGMENT, more, |body| *body = segment)
    }

    /// The ID of a name, which is written on first use.
    fn name(&mut self, name: &'static str) -> io::Result<u64> {
        let next = self.names.len() as u64 + 1;
        let id = *self.names.entry(name).or_insert(next);
        if id == next {
            self.record(UTF8, name.len(), |body| put!(body, id))?;
            self.file.write_all(name.as_bytes())?;
        }
        Ok(id)
    }

    fn trace(&mut self, serial: u32, thread: &Thread) -> io::Result<()> {
        let frames = thread.frames();
        let frame_id = |index: usize| u64::from(serial) << 32 | index as u64;
        for (index, frame) in frames.iter().enumerate() {
            let (method, class) = (frame.method, frame.method.class());
            let (name, descriptor) = (self.name(method.name)?, self.name(method.descriptor)?);
            let source = self.name(class.file().source_file().unwrap_or("Unknown Source"))?;
            let line = frame
                .line()
                .map_or(if method.is_native() { -3 } else { -1 }, i32::from);
            self.record(FRAME, 0, |body| {
                put!(
                    body,
                    frame_id(index),
                    name,
                    descriptor,
                    source,
                    class.word(),
                    line
                )
            })?;
        }
        self.record(TRACE, 0, |body| {
            put!(body, (NO_TRACE + serial), serial, (frames.len() as u32));
            (0..frames.len()).for_each(|index| put!(body, frame_id(index)));
        })
    }

    fn class(&mut self, class: &'static Class) -> io::Result<()> {
        let (mirror, bytes) = (
            self.cx
                .object_in(class.mirror_root())
                .expect("chosen for it"),
            &mut self.segment,
        );
        let owners = [
            field!("java/lang/Class", "classLoader"),
            field!("java/lang/Class", "signers"),
            field!("java/lang/Class", "protectionDomain"),
        ];
        put!(
            bytes,
            CLASS,
            class_id(class),
            NO_TRACE,
            class.superclass.map_or(0, class_id)
        );
        owners
            .into_iter()
            .for_each(|field| put!(bytes, id(mirror.reference(field))));
        let statics = class.fields().iter().filter(|field| field.is_static());
        // Two reserved IDs, and later an empty constant pool.
        put!(
            bytes,
            0u64,
            0u64,
            fields_size(class),
            0u16,
            (statics.clone().count() as u16)
        );
        for field in statics {
            put!(bytes, self.names[field.name], layout(field.basic_type).0);
            put_value(bytes, mirror, field.offset as usize, field.basic_type);
        }
        put!(bytes, (instance_fields(class).count() as u16));
        instance_fields(class)
            .for_each(|field| put!(bytes, self.names[field.name], layout(field.basic_type).0));
        if bytes.len() > SEGMENT_SIZE {
            self.end_segment(0)
        } else {
            Ok(())
        }
    }

    fn object(&mut self, object: Object<'_>) -> io::Result<()> {
        let (class, bytes) = (object.class(), &mut self.segment);
        if let Some(element) = class.element_type() {
            self.array(object, element)?;
        } else if !is_dumped_as_class(object) {
            put!(
                bytes,
                INSTANCE,
                id(Some(object)),
                NO_TRACE,
                class_id(class),
                fields_size(class)
            );
            for field in class.ancestry().flat_map(instance_fields) {
                put_value(bytes, object, field.offset as usize, field.basic_type);
            }
        }
        if self.segment.len() > SEGMENT_SIZE {
            self.end_segment(0)
        } else {
            Ok(())
        }
    }

    /// A large array ends its segment and is streamed. One that no segment can hold is cut short.
    fn array(&mut self, array: Object<'_>, element: BasicType) -> io::Result<()> {
        let (tag, size) = layout(element);
        let length = array
            .length()
            .min((u32::MAX as usize - 4 * SEGMENT_SIZE) / size);
        let (bytes, count) = (&mut self.segment, length as u32);
        match element {
            BasicType::Reference => {
                put!(
                    bytes,
                    REFERENCE_ARRAY,
                    id(Some(array)),
                    NO_TRACE,
                    count,
                    class_id(array.class())
                )
            }
            _ => put!(
                bytes,
                PRIMITIVE_ARRAY,
                id(Some(array)),
                NO_TRACE,
                count,
                tag
            ),
        }
        let is_large = length * size > SEGMENT_SIZE;
        if is_large {
            self.end_segment(length * size)?;
        }
        for index in 0..length {
            put_value(
                &mut self.segment,
                array,
                heap::ELEMENTS_OFFSET + index * element.size(),
                element,
            );
            if is_large && (self.segment.len() >= SEGMENT_SIZE || index + 1 == length) {
                self.file.write_all(&self.segment)?;
                self.segment.clear();
            }
        }
        Ok(())
    }
}

/// The mirrors of primitive types, and any whose class was never completed, are plain instances.
fn is_dumped_as_class(object: Object<'_>) -> bool {
    object.class().shape.kind == ShapeKind::Mirror
        && object.get(field!("java/lang/Class", "vmClass", i32)) != 0
        && !Class::of_mirror(object).is_primitive()
}
