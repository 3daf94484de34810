//! The natives of the bean `com.sun.management:type=DiagnosticCommand`, which makes an operation of each command.

use runtime::{Handle, Thread, Throws, Value, class, exception, method};

use crate::arguments::{Kind, Parameter};
use crate::commands::{self, Command, Source};

pub(crate) const CLASS: &str = "com/sun/management/internal/DiagnosticCommandImpl";
const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

pub(crate) fn names(cx: &mut Thread) -> Throws<Handle> {
    let string = class!("java/lang/String").get(cx)?;
    let commands: Vec<_> = commands::available(Source::Bean).collect();
    cx.new_reference_array(string, commands, |cx, command| cx.new_string(command.name))
}

pub(crate) fn execute(cx: &mut Thread, _: Handle, line: String) -> Throws<String> {
    commands::run_line(cx, &line, Source::Bean)
        .map_err(|why| cx.throw(exception::ILLEGAL_ARGUMENT, why))
}

pub(crate) fn describe(cx: &mut Thread, _: Handle, names: Handle) -> Throws<Handle> {
    let class = class!(COMMAND_INFO).get(cx)?;
    cx.new_reference_array(class, 0..cx.get(names).length(), |cx, index| {
        let name = cx.get(names).element(index).map(|name| name.to_name());
        match commands::find(&name.unwrap_or_default(), Source::Bean) {
            Ok(command) => command_info(cx, command),
            Err(why) => Err(cx.throw(exception::ILLEGAL_ARGUMENT, why)),
        }
    })
}

fn strings(cx: &mut Thread, texts: &[&str]) -> Throws<Vec<Value>> {
    texts
        .iter()
        .map(|text| Ok(cx.new_string(text)?.into()))
        .collect()
}

fn command_info(cx: &mut Thread, command: &Command) -> Throws<Handle> {
    let class = class!(ARGUMENT_INFO).get(cx)?;
    let mut position = 0;
    let parameters = cx.new_reference_array(class, command.parameters, |cx, parameter| {
        if parameter.is_option() {
            return argument_info(cx, parameter, -1);
        }
        position += 1;
        argument_info(cx, parameter, position - 1)
    })?;
    let parameters = method!(
        "java/util/Arrays",
        "asList",
        "([Ljava/lang/Object;)Ljava/util/List;"
    )
    .call(cx, &[parameters.into()])?;

    let mut arguments = strings(cx, &[command.name, command.about, command.impact])?;
    let constructor = if runtime::vm().options.java_version < 25 {
        // The permission that a security manager asks of the caller.
        let needed = if command.name == "VM.set_flag" {
            "control"
        } else {
            "monitor"
        };
        arguments.extend(strings(
            cx,
            &["java.lang.management.ManagementPermission", needed],
        )?);
        arguments.push(None::<Handle>.into());
        method!(
            COMMAND_INFO,
            "<init>",
            "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
             Ljava/lang/String;ZLjava/util/List;)V"
        )
    } else {
        method!(
            COMMAND_INFO,
            "<init>",
            "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V"
        )
    };
    arguments.extend([true.into(), parameters]);
    constructor.construct(cx, &arguments)
}

fn argument_info(cx: &mut Thread, parameter: &Parameter, position: i32) -> Throws<Handle> {
    let default = if parameter.kind == Kind::Switch {
        "false"
    } else {
        ""
    };
    let mut arguments = strings(
        cx,
        &[
            parameter.name,
            parameter.about,
            parameter.type_name(),
            default,
        ],
    )?;
    let (is_required, may_repeat) = (parameter.kind == Kind::Required, false);
    arguments.extend([is_required, parameter.is_option(), may_repeat].map(Value::from));
    arguments.push(position.into());
    method!(
        ARGUMENT_INFO,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V"
    )
    .construct(cx, &arguments)
}
