//! The replay page, in headless Chromium.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use libtest_mimic::Trial;

use super::{assert_in_order, minijvm, needing, test};
use crate::memory_model;
use crate::support::{Jdk, Run};

const LAPTOP: &str = "--window-size=1400,1000";
const PHONE: &str = "--window-size=500,800";

pub fn tests() -> Vec<Trial> {
    let tests = [
        test("page::memory", memory),
        test("page::collection", collection),
        test("page::eden", eden),
        test("page::long", long),
        test("page::markup", markup),
        test("page::exception", exception),
        test("page::deadlock", deadlock),
        test("page::live_objects", live_objects),
        test("page::halted", halted),
        test("page::long_list", long_list),
        test("page::changes", changes),
        test("page::working_memory", working_memory),
        test("page::phone", phone),
    ];
    tests.map(|test| needing("chromium", test)).into()
}

fn browse(jdk: &Jdk, program: &[&str], script: &str) -> String {
    browse_in(LAPTOP, minijvm(jdk, &[]), program, script)
}

/// Records a run and opens its page. In `script`, `press(key)` presses a key, `slide(n)` drags the
/// slider, `click(selector)` clicks, `seek(text)` steps on until the caption has that text, and
/// `note(selector)` adds the count and the text of some elements to what is returned.
fn browse_in(window: &str, mut vm: Command, program: &[&str], script: &str) -> String {
    const HELPERS: &str = r#"
        const notes = [], slider = document.querySelector("input");
        const one = (selector) => document.querySelector(selector);
        const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
        const slide = (step) => { slider.value = step - 1; slider.dispatchEvent(new Event("input")); };
        const click = (selector, shiftKey) => one(selector).dispatchEvent(new MouseEvent("click", { shiftKey, bubbles: true, cancelable: true }));
        const seek = (text, key = "ArrowRight") => {
            for (let left = 2000; left > 0 && !one('#caption').textContent.includes(text); left--) press(key);
        };
        const note = (selector) => {
            const found = [...document.querySelectorAll(selector)];
            notes.push(`${selector} ×${found.length}:`, ...found.map((part) => part.innerText));
        };"#;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a page.html");
    let run = vm.arg("--trace-html").arg(&file).args(program).run();
    run.ensure(matches!(run.status.code(), Some(0 | 67)), "it failed");
    let probe = format!(
        "<script type=module>{HELPERS}{script};document.documentElement.textContent = notes.join(' ')</script>"
    );
    fs::write(&file, fs::read_to_string(&file).unwrap() + &probe).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        window,
    ]);
    // Chromium's sandbox refuses to run as root.
    if fs::metadata(&file).unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let notes = chromium
        .arg(format!("--user-data-dir={}", folder.path().display()))
        .arg("--dump-dom")
        .arg(&file)
        .run()
        .success();
    assert!(!notes.contains("<script"), "the script failed");
    notes
}

#[track_caller]
fn assert_parts(notes: &str, parts: &str) {
    assert_in_order(notes, &parts.split(" … ").collect::<Vec<_>>());
}

fn memory(jdk: &Jdk) {
    let script = "note('#position'); note('#source .now');
        press('g'); note('.old .object'); note('.eden .object h3'); note('#code .now'); note('#arrows path');
        press('ArrowRight'); note('.old .object h3'); notes.push(location.hash);
        click('[data-action=collection]', true); note('#position');
        slide(73); note('#threads'); note('#object2');
        press('End'); note('#classes'); note('#output'); note('#cut:not([hidden])');
        click('#classes details[open] summary'); note('#classes .entry');
        click('#events .line'); note('#position');
        one('[popovertarget]').click(); note('#legend:popover-open')";
    assert_in_order(
        &browse(jdk, &["Orchard"], script),
        &[
            "Step 1 of 146",
            "Tree row = new Tree(",
            ".old .object ×0: .eden .object h3 ×7: Orchard$Tree #2",
            "36 invokestatic System.gc() #arrows path ×8:",
            ".old .object h3 ×6: Orchard$Tree #2",
            "#39 #position ×1: Step 38 of",
            "main running, pc 26 TLAB",
            "1 more 4L 2 second slot 3 sun 1.5",
            "constant pool: Orchard$Tree returns to Orchard.lambda$main$0, pc 10",
            "ArrayList.forEach",
            "Orchard.main pc 57",
            "kind \"Gala\"#3 apples 6L next Orchard$Tree#4",
            "static harvests 7",
            "→ class Orchard$Tree",
            "#output ×1: A 7",
            "×0: #classes .entry ×0: #position ×1: Step 1 of",
            "#legend:popover-open ×1:",
        ],
    );
}

/// Each arrow must end at its object, while that glides and once it has arrived.
fn collection(jdk: &Jdk) {
    let script = "const astray = () => [...document.querySelectorAll('#arrows path')].filter((arrow) => {
            const [x, y] = arrow.getAttribute('d').split('m')[0].split(' ').slice(-2).map(Number);
            const box = one(`#object${arrow.dataset.object}`).getBoundingClientRect();
            return Math.min(Math.abs(x - box.left), Math.abs(x - box.right)) > 1 || y < box.top || y > box.top + 20;
        }).length;
        press('g'); note('.fate'); press('ArrowRight');
        dispatchEvent(new Event('scroll'));
        notes.push('gliding', document.getAnimations().length, 'astray', astray());
        document.getAnimations().forEach((move) => move.finish());
        for (let turn = 0; turn < 10; turn++) await null;
        notes.push('arrived, astray', astray()); note('#arrows path'); note('.old .object')";
    assert_parts(
        &browse(jdk, &["Orchard"], script),
        ".fate ×7: → Old generation … → freed gliding 6 astray 0 arrived, astray 0 #arrows path ×8: … .old .object ×6:",
    );
}

/// The arrays are too large for a TLAB. The last bytecode's figure must be the collection's own.
fn eden(jdk: &Jdk) {
    let script = "press('g'); const caption = one('#caption').textContent;
        notes.push('collection', caption.match(/Eden (.*?) →/)[1], 'end');
        for (const when of ['at', 'before']) {
            notes.push(when, one('.space.eden h3 .faint').textContent);
            press('ArrowLeft');
        }";
    let notes = browse(jdk, &["-Xmn10m", "Pictures", "bigGarbage"], script);
    let figure = notes
        .split_once("collection ")
        .unwrap()
        .1
        .split_once(" end")
        .unwrap()
        .0;
    assert_eq!(figure, "7 MB");
    assert_parts(
        &notes,
        &format!("at {figure} of 8 MB before {figure} of 8 MB"),
    );
}

fn exception(jdk: &Jdk) {
    let script = "seek('is thrown'); note('#caption'); note('.thrown');
        for (const _ of [1, 2]) { press('ArrowRight'); note('#caption'); note('.ending h3'); }
        press('ArrowRight'); note('.thread > h3'); note('.frame:not(.untraced) h3'); note('#output .alarm')";
    assert_parts(
        &browse(jdk, &["Pictures", "dies"], script),
        "is thrown in Pictures.fail … .thrown ×1: throwing ArithmeticException … Pictures.fail has no handler \
         … .ending h3 ×1: Pictures.fail … .ending h3 ×1: Pictures.lambda … doomed ended by throwing ArithmeticException \
         … h3 ×2: Pictures.dies … / by zero",
    );
}

fn deadlock(jdk: &Jdk) {
    let seed = memory_model::seed_for(jdk, "LockOrder opposite", "Deadlock");
    let program = [&*seed, "LockOrder", "opposite"];
    let notes = browse_in(
        LAPTOP,
        memory_model::minijvm(jdk),
        &program,
        "press('End'); note('#caption'); note('main .unreached'); note('.object .omission'); note('.thread > h3')",
    );
    // The constant "same" is alive, and the two `Thread` objects have fields that are not drawn.
    assert_parts(
        &notes,
        "stuck in a deadlock … .unreached ×0: … .omission ×2:",
    );
    for state in [
        "a blocked on LockOrder$Knife",
        "b blocked on LockOrder$Fork",
        "main waiting",
    ] {
        assert_parts(&notes, state);
    }
}

fn working_memory(jdk: &Jdk) {
    let seed = memory_model::seed_for(jdk, "Ordering", "j = 2");
    let script = "seek('[reader] Next: getstatic Ordering.i'); note('#memory'); press('End'); note('#memory')";
    let notes = browse_in(
        LAPTOP,
        memory_model::minijvm(jdk),
        &[&seed, "Ordering"],
        script,
    );
    let (during, after) = notes.rsplit_once("#memory").unwrap();
    assert_parts(
        during,
        "main memory main may read … reader may read Ordering.i 1 … 1 or 0 Ordering.flag true",
    );
    assert!(
        after.contains("Ordering.j") && !after.contains(" or "),
        "{after}"
    );
}

/// Objects that only deep frames, late elements or a constant pool hold are not garbage.
fn live_objects(jdk: &Jdk) {
    let script = "press('End'); seek('println', 'ArrowLeft'); note('main .unreached'); note('main .held'); note('main .omission')";
    assert_parts(
        &browse(jdk, &["Pictures", "deep"], script),
        ".unreached ×0: … .held ×4: Pictures$Leaf … 8 more traced frames … more live objects",
    );
    assert_parts(
        &browse(jdk, &["Pictures", "wide"], script),
        ".unreached ×1: Pictures$Leaf … .held ×4: … String … 4 more",
    );
}

/// A constant is no garbage, however the program ends.
fn halted(jdk: &Jdk) {
    let script = "press('End'); note('main .unreached'); note('main .held')";
    assert_parts(
        &browse(jdk, &["Pictures", "halts"], script),
        r#".unreached ×0: … "a constant" alive"#,
    );
}

fn long_list(jdk: &Jdk) {
    let script = "press('End'); seek('println', 'ArrowLeft'); note('#heap .slot'); note('#heap > .omission')";
    let notes = browse(jdk, &["Pictures", "longList"], script);
    let count = |text: &str| {
        notes
            .replace('\n', " ")
            .matches(&format!("item \"{text}\""))
            .count()
    };
    assert!(count("new") > 40 && count("old") == 0, "{notes}");
    assert_parts(&notes, "further objects are left out");
}

fn changes(jdk: &Jdk) {
    let script = "seek('istore_0'); note('#threads .now');
        seek('ireturn'); press('ArrowRight'); note('#threads .now'); press('ArrowRight'); note('#threads .now');
        seek('bipush 40'); note('.frame')";
    assert_parts(
        &browse(
            jdk,
            &["--trace=changes,zero,Pictures$Late", "Pictures", "changes"],
            script,
        ),
        ".now ×1: 0 0 #threads .now ×1: 0 0 #threads .now ×1: 0 same 0 \
         … returns to Pictures.changes, pc 8 … operand stack, top first 1 2 0 1 constant pool",
    );
}

fn phone(jdk: &Jdk) {
    let script = "const inSight = (part, frame) => {
            const { top, bottom, right } = part.getBoundingClientRect();
            return top >= frame.top && bottom <= frame.bottom && right <= frame.right;
        };
        const screen = { top: 0, bottom: innerHeight, right: innerWidth };
        scrollTo(0, 700);
        notes.push('scrolled', scrollY, 'controls', [...document.querySelectorAll('nav *, input')].every((it) => inSight(it, screen)));
        press('g'); notes.push('moves', inSight(one('.fate'), screen));
        seek('putfield Orchard$Tree.apples'); one('#heap').scrollTop = 9999; press('ArrowRight');
        notes.push('change', inSight(one('#heap .slot.now'), one('#heap').getBoundingClientRect()))";
    assert_parts(
        &browse_in(PHONE, minijvm(jdk, &[]), &["Orchard"], script),
        "scrolled 700 controls true moves true change true",
    );
}

fn long(jdk: &Jdk) {
    let script = "note('#cut'); press('End'); note('#caption');
        press('G'); press('ArrowRight'); note('#events .now'); note('.survivor .object h3')";
    let notes = browse(
        jdk,
        &["-Xmn2m", "-XX:SurvivorRatio=1", "Busy", "3000"],
        script,
    );
    assert_in_order(
        &notes,
        &[
            "cut at the limit of 100,000 steps",
            "The recording ends here",
            "young collection",
            "Busy$Link",
            "age 1",
        ],
    );
}

fn markup(jdk: &Jdk) {
    let notes = browse(
        jdk,
        &["Shelves"],
        "press('End'); press('ArrowLeft'); note('#threads'); note('img')",
    );
    assert_in_order(
        &notes,
        &[
            r#"markup "&lt;/script&gt;&lt;img src=x&gt;\u001b[2J""#,
            "img ×0:",
        ],
    );
}
