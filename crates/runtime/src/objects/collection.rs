//! The VM's side of a garbage collection (JVMS 2.5.3): its roots, its weak tables, and unloading classes.
//!
//! The `heap` crate finds what is reachable, but only the VM knows where to start: in each thread's
//! frames and handles, in global handles, and in the mirrors and constants of loaded classes. A class's
//! roots count only while its loader is reachable (JLS 12.7). So a full collection marks in rounds:
//! each loader that it reaches reveals more roots, and the classes of the others are unloaded.

use std::ops::ControlFlow;

use heap::{Cause, Collection, Ref, ReferenceCell, Roots};

use rustc_hash::FxHashMap;

use crate::{Arena, Object, Root, Thread, World, vm};

struct VmRoots<'a> {
    world: &'a World<'a>,
    /// During a full collection's marking, the arenas not yet found reachable, by holder.
    unreached: Option<FxHashMap<Ref, &'static Arena>>,
    /// Whether the full collection under way has finished marking.
    marked: bool,
    unloaded: Vec<&'static Arena>,
}

impl Roots for VmRoots<'_> {
    fn strong(&mut self, collection: Collection, visit: &mut dyn FnMut(&ReferenceCell)) {
        let vm = vm();
        for thread in self.world.threads() {
            // SAFETY: `visit` is the collector's.
            unsafe { thread.visit_roots(visit) };
        }
        vm.globals.lock().visit(collection, |_, slot| visit(slot));
        match collection {
            Collection::Young => vm
                .young_roots
                .lock()
                .iter()
                .for_each(|root| visit(root.cell())),
            Collection::Full => {
                for arena in vm
                    .arenas
                    .lock()
                    .iter()
                    .filter(|arena| self.marked || arena.is_permanent())
                {
                    arena.for_each_root(|root| visit(root.cell()));
                }
            }
        }
    }

    fn dependent(&mut self, marked: &[Ref], found: &mut Vec<Ref>) {
        let unreached = self.unreached.get_or_insert_with(|| {
            // A running method keeps its class loaded.
            for thread in self.world.threads() {
                thread.walk_frames(|location| {
                    found.extend(location.method.class().arena.holder().map(Root::get));
                    ControlFlow::Continue(())
                });
            }
            let arenas = vm().arenas.lock();
            arenas
                .iter()
                .filter_map(|&arena| Some((arena.holder()?.get(), arena)))
                .collect()
        });
        for arena in marked.iter().filter_map(|holder| unreached.remove(holder)) {
            arena.for_each_root(|root| found.push(root.get()));
        }
    }

    fn retain(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        let vm = vm();
        vm.weak_globals.lock().forward(collection, forward, |_| ());
        vm.strings.lock().retain(collection, forward);
        crate::notify(|listener| listener.objects_moved(collection, forward));
        if collection == Collection::Full {
            vm.engine
                .classes_unloading(&|class| !class.arena.is_dead(forward));
            self.marked = true;
            self.unreached = None;
            self.unloaded.extend(
                vm.arenas
                    .lock()
                    .extract_if(.., |arena| arena.is_dead(forward)),
            );
        }
    }

    fn finished(&mut self, collection: Collection) {
        let vm = vm();
        let mut young_roots = vm.young_roots.lock();
        if collection == Collection::Full {
            young_roots.clear();
            vm.arenas
                .lock()
                .iter()
                .for_each(|arena| arena.for_each_root(|slot| young_roots.push(slot)));
            vm.constraints.lock().forget(&self.unloaded);
            for arena in self.unloaded.drain(..) {
                // SAFETY: marking found nothing that keeps the arena, and it is in no table any more.
                unsafe { arena.unload() };
            }
            vm.class_space.collected();
            self.world
                .threads()
                .for_each(|thread| thread.stack.release_above(vm.engine.stack_top(thread)));
        }
        young_roots.retain(|slot| vm.heap.is_young(slot.get()));
        vm.globals.lock().relist(collection);
        vm.weak_globals.lock().relist(collection);
        vm.strings.lock().roots.relist(collection);
        self.marked = false;
    }

    fn method_area(&self) -> (usize, usize) {
        let space = &vm().class_space;
        (space.used(), space.record_bytes())
    }
}

impl World<'_> {
    pub(crate) fn collect(&self, cx: &Thread, cause: Cause) -> Option<Ref> {
        crate::notify(|listener| listener.collecting(cx, self));
        self.retire_tlabs();
        let mut roots = VmRoots {
            world: self,
            unreached: None,
            marked: false,
            unloaded: Vec::new(),
        };
        // SAFETY: the world is stopped and the TLABs are retired.
        let allocated = unsafe {
            match super::critical::is_heap_free() {
                true => vm().heap.collect(cause, &mut roots),
                false => vm().heap.collect_in_place(cause, &mut roots),
            }
        };
        super::references::wake_handler();
        crate::notify(|listener| listener.collected(cx, self));
        allocated
    }

    /// Visits the objects in the roots that belong to no thread, and last for good or until Rust or C
    /// code drops them.
    pub fn for_each_shared_root<'a>(&self, cx: &'a Thread, mut visit: impl FnMut(Object<'a>)) {
        let mut found = Vec::new();
        vm().globals
            .lock()
            .visit(Collection::Full, |_, cell| found.push(cell.get()));
        for arena in vm().arenas.lock().iter() {
            if arena.is_permanent() {
                arena.for_each_root(|root| found.push(root.get()));
            }
        }
        visit_objects(cx, found, &mut visit);
    }

    /// Visits the objects that a thread's frames, handles and other roots hold.
    pub fn for_each_root_of<'a>(
        &self,
        cx: &'a Thread,
        thread: &Thread,
        mut visit: impl FnMut(Object<'a>),
    ) {
        let mut found = Vec::new();
        // SAFETY: the visitor changes nothing.
        unsafe { thread.visit_roots(&mut |cell| found.push(cell.get())) };
        visit_objects(cx, found, &mut visit);
    }

    /// Visits every object, unreachable ones included.
    pub fn for_each_object<'a>(&self, _cx: &'a Thread, mut visit: impl FnMut(Object<'a>)) {
        self.retire_tlabs();
        // SAFETY: the world is stopped, the TLABs are retired, and the thread stays borrowed.
        unsafe {
            vm().heap.for_each_object(&mut |object| {
                Object::from_ref(object).into_iter().for_each(&mut visit)
            })
        }
    }
}

/// `roots` were read from roots since the last collection.
fn visit_objects<'a>(_cx: &'a Thread, roots: Vec<Ref>, visit: impl FnMut(Object<'a>)) {
    // SAFETY: so they are current, and no collection can run while the thread is borrowed.
    let objects = roots
        .into_iter()
        .filter_map(|root| unsafe { Object::from_ref(root) });
    objects.for_each(visit);
}

impl Thread {
    /// During a critical section that lasts, it moves nothing.
    pub fn collect(&mut self, cause: Cause) {
        let collect = |cx: &Thread, world: &World| world.collect(cx, cause);
        if self.stop_for_collection(true, collect).is_none() {
            self.stop_the_world(collect);
        }
    }
}
