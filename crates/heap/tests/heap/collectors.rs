//! One behaviour of the collectors at a time.

use minijvm_heap::*;

use crate::vm::{Kind, LAYOUT, Vm, field, store};
use crate::{KB, MB};

fn small_vm() -> Vm {
    Vm::sized(4 * MB, MB, Config::default())
}

/// Makes a reference in root 0 to a new object that nothing else holds.
fn refer(vm: &mut Vm, strength: Strength, referent: Kind) {
    vm.keep(0, Kind::Reference(strength));
    let referent = vm.try_allocate(referent).unwrap();
    store(vm.root(0), LAYOUT.referent as usize, referent);
}

fn referent(vm: &Vm) -> Ref {
    field(vm.root(0), LAYOUT.referent as usize).get()
}

#[test]
fn an_object_ages_in_the_survivor_spaces_and_is_then_promoted() {
    let mut vm = Vm::sized(
        4 * MB,
        MB,
        Config {
            max_tenuring_threshold: Some(3),
            ..Config::default()
        },
    );
    let object = vm.keep(0, Kind::Node);
    assert_eq!(vm.heap.space_of(object), Space::Eden);
    for age in 1..=3 {
        vm.collect(Cause::Young);
        assert_eq!(vm.heap.space_of(vm.root(0)), Space::Survivor);
        assert_eq!(mark::age(field(vm.root(0), MARK_OFFSET).get().bits()), age);
    }
    vm.collect(Cause::Young);
    assert!(!vm.heap.is_young(vm.root(0)));
    assert_eq!(vm.heap.collections(), 4);
}

#[test]
fn a_survivor_space_over_half_full_lowers_the_tenuring_threshold() {
    let mut vm = small_vm();
    vm.keep(0, Kind::Bytes(40 * KB));
    vm.collect(Cause::Young);
    assert_eq!(vm.heap.space_of(vm.root(0)), Space::Survivor);
    vm.collect(Cause::Young);
    assert_eq!(vm.heap.space_of(vm.root(0)), Space::Old);
}

#[test]
fn a_failed_promotion_falls_back_to_a_full_collection() {
    let mut vm = Vm::sized(4 * MB, 3 * MB, Config::default());
    for _ in 0..2000 {
        vm.push(0, Kind::Bytes(1000)).unwrap();
    }
    vm.collect(Cause::Young);
    assert_eq!(vm.roots.history, [Collection::Young, Collection::Full]);
    assert_eq!(vm.heap.statistics().total().used, 2000 * (24 + 1016));
    assert!(vm.usage(Space::Eden).used > 0);
    vm.verify();
}

#[test]
fn the_whole_heap_can_be_filled_and_then_used_again() {
    for old_generation in [OldGeneration::Compact, OldGeneration::Sweep] {
        let config = Config {
            initial: Some(MB),
            maximum: Some(8 * MB),
            old_generation,
            ..Config::default()
        };
        let mut vm = Vm::new(config, 1);
        for _ in 0..2 {
            while vm.push(0, Kind::Node).is_some() {}
            let total = vm.heap.statistics().total();
            assert!(total.used + KB > total.max, "{total:?}");
            vm.verify();
            vm.drop_root(0);
        }
        assert!(
            vm.heap.collections() < 60,
            "{} collections",
            vm.heap.collections()
        );
        assert_eq!(vm.try_allocate(Kind::Bytes(i32::MAX as usize)), None);
        vm.keep(0, Kind::Bytes(5 * MB));
    }
}

#[test]
fn sweeping_leaves_holes_reuses_them_and_compacts_only_when_none_fits() {
    let old_generation = OldGeneration::Sweep;
    let mut vm = Vm::sized(
        4 * MB,
        512 * KB,
        Config {
            old_generation,
            pretenure_threshold: Some(KB),
            ..Config::default()
        },
    );
    let block = Kind::Bytes(512 * KB - ELEMENTS_OFFSET);
    let objects: Vec<Ref> = (0..7).map(|root| vm.keep(root, block)).collect();
    [0, 2, 4].into_iter().for_each(|root| vm.drop_root(root));
    vm.collect(Cause::Explicit);
    assert_eq!(vm.root(5), objects[5]);
    let hole = |root: usize| objects[root].address()..objects[root + 1].address();
    assert_eq!(vm.heap.holes(), [0, 2, 4].map(hole));

    assert_eq!(vm.keep(4, block), objects[4]);
    vm.keep(0, Kind::Bytes(600 * KB));
    assert_eq!((vm.root(1), vm.heap.holes()), (objects[0], vec![]));
}

#[test]
fn a_young_collection_clears_weak_references_and_hands_over_final_ones() {
    for strength in [
        Strength::Soft,
        Strength::Weak,
        Strength::Final,
        Strength::Phantom,
    ] {
        let mut vm = small_vm();
        refer(&mut vm, strength, Kind::Node);
        vm.collect(Cause::Young);
        assert_eq!(
            referent(&vm).is_null(),
            matches!(strength, Strength::Weak | Strength::Phantom)
        );
        assert_eq!(
            vm.take_pending() == [vm.root(0)],
            strength != Strength::Soft
        );
        vm.collect(Cause::Explicit);
        assert_eq!(vm.take_pending(), []);
    }
}

#[test]
fn the_pending_list_survives_later_collections() {
    let mut vm = small_vm();
    for cause in [Cause::Young, Cause::Explicit, Cause::Young, Cause::Explicit] {
        refer(&mut vm, Strength::Weak, Kind::Node);
        vm.collect(cause);
        vm.verify();
    }
    assert_eq!(vm.take_pending().len(), 4);
}

#[test]
fn a_soft_reference_is_kept_until_memory_is_short() {
    let mut vm = small_vm();
    refer(&mut vm, Strength::Soft, Kind::Bytes(2 * MB));
    vm.collect(Cause::Explicit);
    assert!(!referent(&vm).is_null());
    vm.keep(1, Kind::Bytes(2 * MB));
    assert_eq!(
        (referent(&vm), vm.take_pending()),
        (Ref::NULL, vec![vm.root(0)])
    );
}

#[test]
fn threads_get_disjoint_blocks_and_leave_eden_walkable() {
    for no_tlab in [false, true] {
        let vm = Vm::sized(
            8 * MB,
            4 * MB,
            Config {
                no_tlab,
                ..Config::default()
            },
        );
        let (heap, format) = (&vm.heap, vm.formatter());
        let fill = || {
            let (mut tlab, mut objects) = (Tlab::default(), Vec::new());
            for kind in (0..2000).map(|length| Kind::Bytes(length % 700)) {
                let object = tlab
                    .bump(kind.size())
                    .or_else(|| heap.allocate(&mut tlab, kind.size()));
                format(object.unwrap(), kind);
                objects.extend(object);
            }
            heap.retire(&mut tlab);
            // SAFETY: their headers have been written.
            let sizes = objects
                .iter()
                .map(|&object| unsafe { size_of(object) } as u64);
            assert_eq!(tlab.allocated(), sizes.sum::<u64>());
            objects
        };
        let mut objects = std::thread::scope(|scope| {
            [(); 3]
                .map(|()| scope.spawn(fill))
                .map(|t| t.join().unwrap())
                .concat()
        });
        objects.sort_by_key(|object| object.bits());
        let mut walked = Vec::new();
        // SAFETY: the threads have ended.
        unsafe { vm.heap.for_each_object(&mut |object| walked.push(object)) };
        assert_eq!(walked, objects);
    }
}

#[test]
fn stress_mixes_young_and_full_collections() {
    let mut vm = Vm::sized(
        4 * MB,
        MB,
        Config {
            stress: Some(10),
            ..Config::default()
        },
    );
    (0..100).for_each(|_| vm.push(0, Kind::Node).unwrap());
    let statistics = vm.heap.statistics();
    assert_eq!((statistics.young.count, statistics.full.count), (18, 2));
}

#[test]
#[should_panic(expected = "its card is clean")]
fn the_verifier_finds_a_missing_write_barrier() {
    let mut vm = small_vm();
    vm.keep(0, Kind::Node);
    vm.collect(Cause::Explicit);
    field(vm.root(0), 8).set(vm.keep(1, Kind::Node));
    vm.verify();
}

#[test]
#[should_panic(expected = "not an object")]
fn the_verifier_finds_a_reference_held_across_a_collection() {
    let mut vm = small_vm();
    let stale = vm.keep(0, Kind::Node);
    vm.collect(Cause::Young);
    vm.roots.strong[1].set(stale);
    vm.verify();
}
