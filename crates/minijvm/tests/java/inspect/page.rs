//! The replay page, in headless Chromium.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use libtest_mimic::Trial;

use super::{assert_in_order, minijvm, needing, test};
use crate::support::{Jdk, Run};

pub fn tests() -> Vec<Trial> {
    let tests = [
        test("page::memory", memory),
        test("page::long", long),
        test("page::markup", markup),
    ];
    tests.map(|test| needing("chromium", test)).into()
}

/// Records a run and opens its page. In `script`, `press(key)` presses a key, `slide(n)` drags the
/// slider, `click(selector)` clicks, and `note(selector)` adds the count and the text of some
/// elements to what is returned.
fn browse(jdk: &Jdk, program: &[&str], script: &str) -> String {
    const HELPERS: &str = r#"
        const notes = [], slider = document.querySelector("input");
        const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
        const slide = (step) => { slider.value = step - 1; slider.dispatchEvent(new Event("input")); };
        const click = (selector) => document.querySelector(selector).click();
        const note = (selector) => {
            const found = [...document.querySelectorAll(selector)];
            notes.push(`${selector} ×${found.length}:`, ...found.map((part) => part.innerText));
        };"#;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a page.html");
    minijvm(
        jdk,
        &[&[&*format!("--trace-html={}", file.display())], program].concat(),
    )
    .run()
    .success();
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
        "--window-size=1400,1000",
    ]);
    // Chromium's sandbox refuses to run as root.
    chromium.args((fs::metadata(&file).unwrap().uid() == 0).then_some("--no-sandbox"));
    let notes = chromium
        .arg(format!("--user-data-dir={}", folder.path().display()))
        .arg("--dump-dom")
        .arg(&file)
        .run()
        .success();
    assert!(!notes.contains("<script"), "the script failed");
    notes
}

fn memory(jdk: &Jdk) {
    let script = "note('#position'); note('#source .now');
        press('g'); note('.old .object h3');
        press('ArrowLeft'); note('.old .object'); note('.eden .object h3'); note('#code .now'); note('#arrows path');
        slide(72); note('#threads'); note('#object2');
        press('End'); note('#classes'); note('#cut:not([hidden])');
        click('#classes details[open] summary'); note('#classes .entry');
        click('#events .line'); note('#position')";
    assert_in_order(
        &browse(jdk, &["Orchard"], script),
        &[
            "Step 1 of 142",
            "Tree row = new Tree(",
            ".old .object h3 ×6: Orchard$Tree #2",
            ".old .object ×0: .eden .object h3 ×7: Orchard$Tree #2",
            "36 invokestatic System.gc() #arrows path ×8:",
            "main running, pc 26 TLAB",
            "1 more 4L 2 second slot 3 sun 1.5",
            "constant pool: Orchard$Tree returns to Orchard.lambda$main$0, pc 10",
            "ArrayList.forEach",
            "Orchard.main pc 57",
            "kind \"Gala\" apples 6L next Orchard$Tree#4",
            "static harvests 7",
            "→ class Orchard$Tree",
            "×0: #classes .entry ×0: #position ×1: Step 1 of",
        ],
    );
}

fn long(jdk: &Jdk) {
    let script = "note('#cut'); press('End'); note('#position');
        press('G'); note('#events .now'); note('.survivor .object h3')";
    let notes = browse(
        jdk,
        &["-Xmn2m", "-XX:SurvivorRatio=1", "Busy", "3000"],
        script,
    );
    assert_in_order(
        &notes,
        &[
            "cut at the limit of 100,000 steps",
            "Step 100,000 of 100,000",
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
        "press('End'); note('#threads'); note('img')",
    );
    assert_in_order(
        &notes,
        &[
            r#"markup "&lt;/script&gt;&lt;img src=x&gt;\u001b[2J""#,
            "img ×0:",
        ],
    );
}
