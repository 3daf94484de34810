//! Monitors, safepoints and critical sections.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;

use heap::Cause;
use minijvm_runtime::{Global, Handle, Thread, Throws};

use crate::toy::{self, error_of};

fn shared_object() -> Global {
    toy::run(|cx| {
        let object = cx.new_string("shared")?;
        Ok(Global::new(cx.get(object)))
    })
}

/// Runs `body` on `count` threads, each with its own handle to the same object.
fn together(count: usize, body: impl Fn(&mut Thread, Handle, usize) -> Throws<()> + Sync) {
    let (object, body) = (&shared_object(), &body);
    std::thread::scope(|threads| {
        for id in 0..count {
            threads.spawn(move || toy::run(|cx| body(cx, cx.handle(object.get(cx).unwrap()), id)));
        }
    });
}

#[test]
fn a_monitor_excludes_other_threads_though_its_object_moves() {
    let count = AtomicUsize::new(0);
    together(3, |cx, object, _| {
        for round in 0..300 {
            cx.synchronized(object, |cx| {
                let seen = count.load(SeqCst);
                if round % 100 == 0 {
                    cx.collect(Cause::Explicit);
                }
                cx.synchronized(object, |cx| cx.poll())?;
                count.store(seen + 1, SeqCst);
                Ok(())
            })?;
        }
        Ok(())
    });
    assert_eq!(count.into_inner(), 900);
}

#[test]
fn waiting_gives_up_every_entry_until_notified() {
    let turn = AtomicUsize::new(0);
    together(3, |cx, object, id| {
        cx.enter_monitor(object);
        cx.enter_monitor(object);
        for _ in 0..20 {
            while turn.load(SeqCst) % 3 != id {
                cx.wait(object, None)?;
            }
            turn.fetch_add(1, SeqCst);
            cx.notify(object, true)?;
        }
        cx.exit_monitor(object)?;
        cx.exit_monitor(object)?;
        let extra = cx.exit_monitor(object);
        assert!(error_of(cx, extra).starts_with("IllegalMonitorStateException"));
        Ok(())
    });
    assert_eq!(turn.into_inner(), 60);
}

#[test]
fn a_stopped_thread_stands_still_and_a_detached_one_cannot_be_stopped() {
    let (steps, is_done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    let peer = std::thread::scope(|threads| {
        threads.spawn(|| {
            toy::run(|cx| {
                sender.send(cx.peer().clone()).unwrap();
                while !is_done.load(SeqCst) {
                    steps.fetch_add(1, SeqCst);
                    cx.poll()?;
                }
                Ok(())
            })
        });
        let peer = receiver.recv().unwrap();
        let progress = toy::run(|cx| {
            Ok(cx.stop_thread(&peer, |_, _| {
                let before = steps.load(SeqCst);
                std::thread::sleep(std::time::Duration::from_millis(5));
                steps.load(SeqCst) - before
            }))
        });
        is_done.store(true, SeqCst);
        assert_eq!(progress, Some(0));
        peer
    });
    assert!(toy::run(|cx| Ok(cx.stop_thread(&peer, |_, _| ()))).is_none());
}

#[test]
fn a_collection_waits_for_a_critical_section() {
    let (is_inside, has_left) = (AtomicBool::new(false), AtomicBool::new(false));
    together(2, |cx, _, id| {
        if id == 0 {
            cx.enter_critical_section();
            is_inside.store(true, SeqCst);
            cx.sleep(std::time::Duration::from_millis(10))?;
            has_left.store(true, SeqCst);
            cx.leave_critical_section();
        } else {
            while !is_inside.load(SeqCst) {
                cx.yield_now();
            }
            cx.collect(Cause::LastResort);
            assert!(has_left.load(SeqCst));
        }
        Ok(())
    });
}
