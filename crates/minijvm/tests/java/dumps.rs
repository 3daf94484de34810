//! The thread dump is checked beside HotSpot's, and heap dumps with an independent reader.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use jvm_hprof::heap_dump::{Class, FieldValue, Instance, SubRecord};
use jvm_hprof::{Id, IdSize};
use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

pub fn tests() -> Vec<Trial> {
    let mut tests = support::test_on_each_jdk("dumps::threads", thread_dump);
    tests.extend(support::test_on_each_jdk(
        "dumps::heap_on_request",
        on_request,
    ));
    tests.extend(support::test_on_each_jdk(
        "dumps::heap_when_full",
        when_full,
    ));
    tests
}

fn with_program<'a>(vm: &'a mut Command, name: &str) -> &'a mut Command {
    let classes = Unit::new([support::in_project(format!(
        "test-classes/dumps/{name}.java"
    ))])
    .classes();
    vm.arg("-cp").arg(classes).arg(name)
}

/// What a dump of `Deadlocked` says of states, locks and the program's own frames, less addresses.
fn essence_of_dump(vm: &mut Command) -> Vec<String> {
    let mut child = with_program(vm, "Deadlocked")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("ready"));
    Command::new("sh")
        .arg("-c")
        .arg(format!("kill -QUIT {}", child.id()))
        .run()
        .success();
    let dump: Vec<_> = lines
        .by_ref()
        .take_while(|line| line != "Found 1 deadlock.")
        .collect();
    drop(child.stdin.take());
    lines.for_each(drop);
    assert!(
        child.wait().unwrap().success(),
        "the program goes on after a dump"
    );

    let first = dump
        .iter()
        .skip_while(|line| !line.starts_with("\"first\" #"))
        .take_while(|line| !line.is_empty());
    let report = dump
        .iter()
        .skip_while(|line| !line.starts_with("Found one Java-level deadlock"));
    let is_kept = |line: &&String| {
        let is_lock_or_frame =
            line.starts_with("\t- ") || line.starts_with("\tat Deadlocked.lambda");
        is_lock_or_frame
            || line.contains("State")
            || line.contains("held by")
            || line.ends_with("\":")
    };
    let without_address = |line: &String| {
        line.split(' ')
            .filter(|word| !word.starts_with("<0x"))
            .collect()
    };
    first
        .chain(report)
        .filter(is_kept)
        .map(without_address)
        .collect()
}

fn thread_dump(jdk: &Jdk) {
    let expected = essence_of_dump(&mut jdk.hotspot());
    assert!(expected.len() > 10, "{expected:?}");
    assert_eq!(essence_of_dump(&mut jdk.minijvm()), expected);
}

fn on_request(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("é .hprof");
    assert_eq!(
        with_program(&mut jdk.minijvm(), "Hoarder")
            .arg(&file)
            .run()
            .success(),
        "an existing file is kept\n"
    );
    check_heap_dump(&file);
}

fn when_full(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let path = format!("-XX:HeapDumpPath={}", folder.path().display());
    let outcome = with_program(
        jdk.minijvm()
            .args(["-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", &path]),
        "Hoarder",
    )
    .run();
    outcome.ensure(
        outcome.stdout.contains("Heap dump file created"),
        &outcome.stdout,
    );
    outcome.ensure(
        outcome.stderr.contains("OutOfMemoryError: Java heap space"),
        "the error is still thrown",
    );
    check_heap_dump(&support::files_in(folder.path())[0]);
}

#[derive(Default)]
struct HeapDump<'a> {
    names: HashMap<Id, String>,
    class_names: HashMap<Id, Id>,
    frames: Vec<Id>,
    classes: HashMap<Id, Class<'a>>,
    instances: HashMap<Id, Instance<'a>>,
    int_arrays: HashMap<Id, Vec<i32>>,
    defined: HashSet<Id>,
    /// By roots and arrays.
    referenced: Vec<Id>,
}

impl<'a> HeapDump<'a> {
    fn read(bytes: &'a [u8]) -> Self {
        let mut dump = HeapDump::default();
        let hprof = Box::leak(Box::new(jvm_hprof::parse_hprof(bytes).unwrap()));
        for record in hprof.records_iter().map(Result::unwrap) {
            if let Some(name) = record.as_utf_8().map(Result::unwrap) {
                dump.names
                    .insert(name.name_id(), name.text_as_str().unwrap().into());
            } else if let Some(class) = record.as_load_class().map(Result::unwrap) {
                dump.class_names
                    .insert(class.class_obj_id(), class.class_name_id());
            } else if let Some(frame) = record.as_stack_frame().map(Result::unwrap) {
                dump.frames.push(frame.method_name_id());
            } else if let Some(segment) = record.as_heap_dump_segment().map(Result::unwrap) {
                segment
                    .sub_records()
                    .for_each(|record| dump.add(record.unwrap()));
            }
        }
        dump
    }

    fn add(&mut self, record: SubRecord<'a>) {
        let mut define = |id| assert!(self.defined.insert(id), "{id:?} is dumped twice");
        match record {
            SubRecord::Class(class) => {
                define(class.obj_id());
                self.classes.insert(class.obj_id(), class);
            }
            SubRecord::Instance(instance) => {
                define(instance.obj_id());
                self.instances.insert(instance.obj_id(), instance);
            }
            SubRecord::ObjectArray(array) => {
                define(array.obj_id());
                self.referenced
                    .extend(array.elements(IdSize::U64).filter_map(Result::unwrap));
            }
            SubRecord::PrimitiveArray(array) => {
                define(array.obj_id());
                self.int_arrays.extend(
                    array
                        .ints()
                        .map(|ints| (array.obj_id(), ints.map(Result::unwrap).collect())),
                );
            }
            SubRecord::GcRootThreadObj(root) => self.referenced.extend(root.thread_obj_id()),
            SubRecord::GcRootJavaStackFrame(root) => self.referenced.push(root.obj_id()),
            SubRecord::GcRootJniGlobal(root) => self.referenced.push(root.obj_id()),
            SubRecord::GcRootSystemClass(root) => self.referenced.push(root.obj_id()),
            _ => panic!("a kind of root that the VM does not write"),
        }
    }

    fn fields(&self, instance: Id) -> Vec<(&str, FieldValue)> {
        let instance = &self.instances[&instance];
        let (mut bytes, mut fields) = (*instance.fields(), Vec::new());
        let ancestry = std::iter::successors(Some(instance.class_obj_id()), |id| {
            self.classes[id].super_class_obj_id()
        });
        for field in ancestry
            .flat_map(|id| self.classes[&id].instance_field_descriptors())
            .map(Result::unwrap)
        {
            let (rest, value) = field.field_type().parse_value(bytes, IdSize::U64).unwrap();
            fields.push((&*self.names[&field.name_id()], value));
            bytes = rest;
        }
        assert!(bytes.is_empty());
        fields
    }

    fn static_of_hoarder(&self, name: &str) -> Id {
        let class = self
            .class_names
            .iter()
            .find(|(_, name)| self.names[name] == "Hoarder")
            .unwrap()
            .0;
        let mut fields = self.classes[class].static_fields().map(Result::unwrap);
        reference(
            fields
                .find(|field| self.names[&field.name_id()] == name)
                .unwrap()
                .value(),
        )
        .unwrap()
    }
}

fn reference(value: FieldValue) -> Option<Id> {
    if let FieldValue::ObjectId(id) = value {
        id
    } else {
        None
    }
}

fn check_heap_dump(file: &Path) {
    let bytes = fs::read(file).unwrap();
    let dump = HeapDump::read(&bytes);
    let in_fields = dump
        .instances
        .keys()
        .flat_map(|id| dump.fields(*id))
        .filter_map(|(_, value)| reference(value));
    assert!(
        in_fields
            .chain(dump.referenced.iter().copied())
            .all(|id| dump.defined.contains(&id))
    );
    assert!(
        dump.frames
            .iter()
            .any(|method| dump.names[method] == "main")
    );
    assert!(
        dump.int_arrays[&dump.static_of_hoarder("large")]
            .iter()
            .copied()
            .eq(0..700_001)
    );

    let chain = std::iter::successors(Some(dump.static_of_hoarder("chain")), |node| {
        reference(dump.fields(*node)[1].1)
    });
    let numbers = chain.map(|node| match dump.fields(node)[..] {
        [
            ("number", FieldValue::Long(number)),
            ("next", _),
            ("inherited", FieldValue::Short(-7)),
        ] => number - (1 << 40),
        ref other => panic!("{other:?}"),
    });
    assert_eq!(numbers.collect::<Vec<_>>(), [2, 1, 0]);
}
