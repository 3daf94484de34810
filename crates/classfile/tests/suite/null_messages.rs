//! The messages of `NullPointerException`s, against HotSpot's.

use minijvm_classfile::{ClassFile, null_pointer_message};

use crate::jdk::{classes_in, jdks, run, scratch};

#[test]
fn equal_those_of_hotspot_with_and_without_variable_names() {
    for debugging in ["-g", "-g:lines"] {
        let folder = scratch("nulls");
        jdks()[0].compile(&folder, &[debugging, "Nulls.java"]);
        let classes = classes_in(&folder);
        let class = ClassFile::parse(&classes["Nulls"]).unwrap();
        let method = class
            .methods()
            .find(|method| class.pool.utf8(method.name) == "fail")
            .unwrap();
        let code = method.code(&class.pool).unwrap();
        // A stack trace gives the line but not the offset, so any instruction on the line may match.
        let possible: Vec<String> = code
            .instructions()
            .filter_map(|(pc, _)| {
                Some(format!(
                    "{} {}",
                    code.line_number(&class.pool, pc)?,
                    null_pointer_message(&class, &method, pc)?
                ))
            })
            .collect();
        for jdk in jdks() {
            let output = run(jdk.tool("java").arg("-cp").arg(&folder).arg("Nulls"));
            assert_eq!(output.lines().count(), 43);
            let missing: Vec<&str> = output
                .lines()
                .filter(|&line| !possible.iter().any(|ours| ours == line))
                .collect();
            assert!(
                missing.is_empty(),
                "{missing:#?} are not among {possible:#?}"
            );
        }
    }
}
