//! Random programs run on the heap and on a model of their object graph, compared after each collection.

use std::collections::{HashMap, HashSet};

use minijvm_heap::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::vm::{Kind, LAYOUT, Vm, bytes, field, store};
use crate::{KB, MB};

const ROOTS: usize = 12;
const REFERENT: usize = LAYOUT.referent as usize;

/// An object's index in the model, and in the VM's weak table, which tells where it is now.
type Id = usize;

/// A way to an object: a root, then the slots to follow for as long as they lead anywhere.
type Path = (usize, Vec<usize>);

#[derive(Clone, Debug)]
enum Step {
    /// Puts new objects in front of the chain in a root, each pointing to one found by the path too.
    Grow {
        root: usize,
        kind: Kind,
        count: usize,
        other: Path,
    },
    /// Stores new objects into slots of an existing one.
    Attach {
        into: Path,
        slot: usize,
        kind: Kind,
        count: usize,
    },
    Link {
        from: Path,
        slot: usize,
        to: Path,
    },
    SetRoot(usize, Option<Path>),
    /// Makes a reference in a root. The referent is found by the path, or else new and otherwise unreachable.
    Refer {
        root: usize,
        strength: Strength,
        to: Option<Path>,
    },
    /// Gives the VM a class loader, if it has none, and a root an instance of its class.
    Load(usize),
    Collect(Cause),
    CollectInPlace(Cause),
}

struct Node {
    kind: Kind,
    slots: Vec<Option<Id>>,
    referent: Option<Id>,
    /// A final reference whose referent has been handed to its finalizer.
    inactive: bool,
}

struct StoppedHeap {
    vm: Vm,
    nodes: Vec<Node>,
    roots: [Option<Id>; ROOTS],
    /// The loader and the object that depends on it.
    loader: Option<(Id, Option<Id>)>,
    checked: usize,
}

impl StoppedHeap {
    fn object(&self, id: Option<Id>) -> Ref {
        id.map_or(Ref::NULL, |id| self.vm.roots.weak[id])
    }

    fn find(&self, (root, slots): &Path) -> Option<Id> {
        let follow = |id: Id, slot: &usize| {
            let slots = &self.nodes[id].slots;
            slots
                .get(slot % slots.len().max(1))
                .copied()
                .flatten()
                .unwrap_or(id)
        };
        Some(slots.iter().fold(self.roots[*root]?, follow))
    }

    fn set_root(&mut self, root: usize, id: Option<Id>) {
        self.roots[root] = id;
        self.vm.roots.strong[root].set(self.object(id));
    }

    fn link(&mut self, from: Id, slot: usize, to: Option<Id>) {
        let kind = self.nodes[from].kind;
        if let Some(slot) = slot.checked_rem(kind.slots()) {
            self.nodes[from].slots[slot] = to;
            store(self.object(Some(from)), kind.offset(slot), self.object(to));
        }
    }

    fn allocate(&mut self, kind: Kind) -> Option<Id> {
        let object = self.vm.try_allocate(kind);
        if let Some(object) = object {
            self.vm.roots.weak.push(object);
        }
        self.check(None);
        let Some(object) = object else {
            let Usage { used, max, .. } = self.vm.heap.statistics().total();
            assert!(
                used + 3 * LARGEST > max,
                "out of memory with {used} of {max} bytes in use"
            );
            (0..ROOTS)
                .step_by(2)
                .for_each(|root| self.set_root(root, None));
            return None;
        };
        let id = self.nodes.len();
        self.nodes.push(Node {
            kind,
            slots: vec![None; kind.slots()],
            referent: None,
            inactive: false,
        });
        field(object, MARK_OFFSET).set(Ref::from_bits(mark_of(id)));
        if let Some(offset) = kind.id_offset() {
            field(object, offset).set(Ref::from_bits(id as u32));
        }
        if let Kind::Bytes(length) = kind {
            bytes(object, ELEMENTS_OFFSET..ELEMENTS_OFFSET + length).fill(id as u8);
        }
        Some(id)
    }

    /// Runs a step, or as much of it as there is memory for.
    fn run(&mut self, step: &Step) -> Option<()> {
        match *step {
            Step::Grow {
                root,
                kind,
                count,
                ref other,
            } => {
                for _ in 0..count.min(4 * LARGEST / kind.size()) {
                    let id = self.allocate(kind)?;
                    self.link(id, kind.slots().saturating_sub(1), self.find(other));
                    self.link(id, 0, self.roots[root]);
                    self.set_root(root, Some(id));
                }
            }
            Step::Attach {
                ref into,
                slot,
                kind,
                count,
            } => {
                for index in 0..count.min(8 * LARGEST / kind.size()) {
                    let id = self.allocate(kind)?;
                    self.link(self.find(into)?, slot + index * 7, Some(id));
                }
            }
            Step::Link {
                ref from,
                slot,
                ref to,
            } => self.link(self.find(from)?, slot, self.find(to)),
            Step::SetRoot(root, ref path) => {
                self.set_root(root, path.as_ref().and_then(|to| self.find(to)))
            }
            Step::Refer {
                root,
                strength,
                ref to,
            } => {
                let id = self.allocate(Kind::Reference(strength))?;
                self.link(id, 0, self.roots[root]);
                self.set_root(root, Some(id));
                let referent = match to {
                    Some(path) => self.find(path),
                    None => self.allocate(Kind::Node),
                }?;
                self.nodes[id].referent = Some(referent);
                store(self.object(Some(id)), REFERENT, self.object(Some(referent)));
                if to.is_none() {
                    self.link(referent, 0, self.roots[(root + 1) % ROOTS]);
                }
            }
            Step::Load(root) => {
                let id = self.allocate(Kind::Loaded)?;
                self.set_root(root, Some(id));
                if self.loader.is_none() {
                    let loader = self.allocate(Kind::Node)?;
                    let dependent = self.roots[(root + 1) % ROOTS];
                    self.loader = Some((loader, dependent));
                    self.vm.roots.holder.set(self.object(Some(loader)));
                    self.vm.roots.dependent.set(self.object(dependent));
                }
            }
            Step::Collect(cause) => {
                self.vm.collect(cause);
                self.check(Some(cause));
            }
            Step::CollectInPlace(cause) => {
                let before = self.vm.roots.weak.clone();
                self.vm.heap.retire(&mut self.vm.tlab);
                // SAFETY: there is one thread, and the model keeps what it uses in the roots.
                unsafe { self.vm.heap.collect_in_place(cause, &mut self.vm.roots) };
                let mut places = before.iter().zip(&self.vm.roots.weak);
                assert!(places.all(|(before, after)| after.is_null() || after == before));
                self.check(Some(cause));
            }
        }
        Some(())
    }

    /// Adds to `live` all that `work` reaches, following the referents for which `follows` holds.
    fn reach(&self, live: &mut HashSet<Id>, mut work: Vec<Id>, follows: impl Fn(&Node) -> bool) {
        while let Some(id) = work.pop() {
            if live.insert(id) {
                let node = &self.nodes[id];
                work.extend(node.slots.iter().flatten());
                if node.inactive || follows(node) {
                    work.extend(node.referent);
                }
                if let Some((loader, dependent)) = self.loader {
                    if node.kind == Kind::Loaded {
                        work.push(loader);
                    }
                    if id == loader {
                        work.extend(dependent);
                    }
                }
            }
        }
    }

    /// What one full collection must do: the objects that survive, and the references made pending.
    fn predict(&self, clear_soft: bool) -> (HashSet<Id>, HashSet<Id>) {
        let mut live = HashSet::new();
        let roots = self.roots.iter().flatten().copied().collect();
        self.reach(&mut live, roots, |node| {
            !clear_soft && node.kind == Kind::Reference(Strength::Soft)
        });
        let (reached, mut pending) = (live.clone(), HashSet::new());
        for strength in [
            Strength::Soft,
            Strength::Weak,
            Strength::Final,
            Strength::Phantom,
        ] {
            let dead = reached
                .iter()
                .filter(|&&id| self.nodes[id].kind == Kind::Reference(strength));
            let dead: Vec<Id> = dead
                .filter(|&&id| {
                    self.nodes[id]
                        .referent
                        .is_some_and(|to| !live.contains(&to))
                })
                .copied()
                .collect();
            if strength == Strength::Final {
                self.reach(
                    &mut live,
                    dead.iter()
                        .filter_map(|&id| self.nodes[id].referent)
                        .collect(),
                    |_| true,
                );
            }
            pending.extend(dead);
        }
        (live, pending)
    }

    /// Compares heap and model if there has been a collection. `cause` is given for one that was asked for.
    fn check(&mut self, cause: Option<Cause>) {
        if std::mem::replace(&mut self.checked, self.vm.roots.history.len()) == self.checked {
            return;
        }
        self.vm.verify();
        let entries = self.vm.roots.weak.iter().enumerate().take(self.nodes.len());
        let survivors: HashMap<Ref, Id> = entries
            .filter(|(_, object)| !object.is_null())
            .map(|(id, &object)| (object, id))
            .collect();
        let pending: Vec<Id> = self
            .vm
            .take_pending()
            .iter()
            .map(|object| survivors[object])
            .collect();

        // Only a full collection is exact. Others keep more, but must never give up on a reachable referent.
        if let Some(cause @ (Cause::Explicit | Cause::LastResort)) = cause {
            let (live, expected) = self.predict(cause == Cause::LastResort);
            assert_eq!(survivors.values().copied().collect::<HashSet<_>>(), live);
            assert_eq!(
                (pending.len(), pending.iter().copied().collect()),
                (expected.len(), expected)
            );
        }
        let mut strong = HashSet::new();
        self.reach(
            &mut strong,
            self.roots.iter().flatten().copied().collect(),
            |_| false,
        );
        for id in pending {
            let node = &mut self.nodes[id];
            assert!(!node.inactive && !strong.contains(&node.referent.expect("pending only once")));
            node.inactive = node.kind == Kind::Reference(Strength::Final);
            if !node.inactive {
                node.referent = None;
            }
        }
        assert!(
            strong.iter().all(|&id| !self.object(Some(id)).is_null()),
            "a reachable object died"
        );
        self.loader = self
            .loader
            .filter(|&(loader, _)| !self.object(Some(loader)).is_null());
        assert_eq!(
            self.vm.roots.holder.get(),
            self.object(self.loader.map(|(loader, _)| loader))
        );
        assert_eq!(
            self.vm.roots.dependent.get(),
            self.object(self.loader.and_then(|(_, other)| other))
        );
        (0..ROOTS).for_each(|root| assert_eq!(self.vm.root(root), self.object(self.roots[root])));
        survivors
            .iter()
            .for_each(|(&object, &id)| self.check_object(object, id));
    }

    fn check_object(&self, object: Ref, id: Id) {
        let Node {
            kind,
            ref slots,
            referent,
            inactive,
        } = self.nodes[id];
        let age_bits = mark::MAX_AGE << mark::AGE_SHIFT;
        assert_eq!(
            field(object, MARK_OFFSET).get().bits() & !age_bits,
            mark_of(id)
        );
        assert!(
            kind.id_offset()
                .is_none_or(|offset| field(object, offset).get().bits() == id as u32)
        );
        let check_slot = |offset, target: Option<Id>| {
            assert_eq!(
                field(object, offset).get(),
                self.object(target),
                "offset {offset} of {kind:?} {id}"
            );
            assert_eq!(
                self.object(target).is_null(),
                target.is_none(),
                "the target of {kind:?} {id} died"
            );
        };
        slots
            .iter()
            .enumerate()
            .for_each(|(index, &target)| check_slot(kind.offset(index), target));
        if let Kind::Reference(_) = kind {
            check_slot(REFERENT, referent);
            check_slot(LAYOUT.next as usize, inactive.then_some(id));
        } else if let Kind::Bytes(length) = kind {
            assert!(
                *bytes(object, ELEMENTS_OFFSET..ELEMENTS_OFFSET + length)
                    == *vec![id as u8; length]
            );
        }
    }
}

/// A hash and lock bits of the object's own, which collections must preserve.
fn mark_of(id: Id) -> u32 {
    (id as u32).wrapping_mul(0x9E37_79B9) << mark::HASH_SHIFT
        | id as u32 & (mark::LOCKED | mark::CONTENDED)
}

const LARGEST: usize = 100 * KB;

fn kind() -> impl Strategy<Value = Kind> {
    prop_oneof![
        1 => Just(Kind::Empty),
        4 => Just(Kind::Node),
        2 => (0..300usize).prop_map(Kind::Mirror),
        2 => (0..200usize).prop_map(Kind::Bytes),
        3 => (0..LARGEST - 16).prop_map(Kind::Bytes),
        3 => (0..40usize).prop_map(Kind::Array),
        3 => (0..3000usize).prop_map(Kind::Array),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let path = || {
        (
            0..ROOTS,
            prop::collection::vec(prop_oneof![Just(0), 0..4000usize], 0..12),
        )
    };
    let strength = prop::sample::select(&[
        Strength::Soft,
        Strength::Weak,
        Strength::Final,
        Strength::Phantom,
    ]);
    let cause = prop::sample::select(&[
        Cause::Young,
        Cause::Young,
        Cause::Explicit,
        Cause::LastResort,
    ]);
    prop_oneof![
        6 => (0..ROOTS, kind(), 1..40usize, path())
            .prop_map(|(root, kind, count, other)| Step::Grow { root, kind, count, other }),
        6 => (path(), 0..4000usize, kind(), 1..60usize)
            .prop_map(|(into, slot, kind, count)| Step::Attach { into, slot, kind, count }),
        6 => (path(), 0..4000usize, path()).prop_map(|(from, slot, to)| Step::Link { from, slot, to }),
        2 => (0..ROOTS, prop::option::of(path())).prop_map(|(root, to)| Step::SetRoot(root, to)),
        4 => (0..ROOTS, strength, prop::option::of(path()))
            .prop_map(|(root, strength, to)| Step::Refer { root, strength, to }),
        1 => (0..ROOTS).prop_map(Step::Load),
        1 => cause.clone().prop_map(Step::Collect),
        1 => cause.prop_map(Step::CollectInPlace),
    ]
}

fn config() -> impl Strategy<Value = Config> {
    let young = prop::sample::select(&[None, Some(256 * KB), Some(MB), Some(1800 * KB)]);
    let pretenure_threshold = prop::option::weighted(0.3, 16..20_000usize);
    let stress = prop::option::weighted(0.2, 50..200u64);
    let flags = (
        young,
        1..9usize,
        0..=16u32,
        pretenure_threshold,
        prop::bool::weighted(0.2),
        stress,
    );
    (prop::sample::select(&[2 * MB, 2 * MB, 6 * MB]), flags).prop_map(
        |(maximum, (young, ratio, threshold, pretenure_threshold, no_tlab, stress))| Config {
            initial: Some(2 * MB),
            maximum: Some(maximum),
            young,
            survivor_ratio: Some(ratio),
            max_tenuring_threshold: Some(threshold),
            pretenure_threshold,
            no_tlab,
            stress,
            ..Config::default()
        },
    )
}

fn run(config: Config, steps: &[Step]) {
    let vm = Vm::new(config, ROOTS);
    let mut world = StoppedHeap {
        vm,
        nodes: Vec::new(),
        roots: [None; ROOTS],
        loader: None,
        checked: 0,
    };
    for step in steps.iter().chain([&Step::Collect(Cause::Explicit)]) {
        world.run(step);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mark_compact_agrees_with_the_model(config in config(), steps in prop::collection::vec(step(), 0..400)) {
        run(config, &steps);
    }

    #[test]
    fn mark_sweep_agrees_with_the_model(config in config(), steps in prop::collection::vec(step(), 0..400)) {
        run(Config { old_generation: OldGeneration::Sweep, ..config }, &steps);
    }
}
