//! JMX is the JDK's own code, in the module `jdk.management.agent`. The VM only starts it when asked.

use runtime::{Handle, Thread, Throws, Value, class, exception, method, vm};

use crate::arguments::{Arguments, Kind, Parameter};
use crate::commands::{Answer, in_java};
use crate::{launch_property, vm_arguments};

macro_rules! options {
    ($($name:literal)*) => {
        &[$(Parameter::new(Kind::Option, $name, concat!("Sets com.sun.management.", $name))),*]
    };
}

pub(crate) const REMOTE_OPTIONS: &[Parameter] = options! {
    "config.file" "jmxremote.host" "jmxremote.port" "jmxremote.rmi.port" "jmxremote.ssl"
    "jmxremote.registry.ssl" "jmxremote.authenticate" "jmxremote.password.file" "jmxremote.login.config"
    "jmxremote.access.file" "jmxremote.ssl.enabled.cipher.suites" "jmxremote.ssl.enabled.protocols"
    "jmxremote.ssl.need.client.auth" "jmxremote.ssl.config.file" "jmxremote.local.port"
    "jmxremote.autodiscovery"
};

/// Obeys the `com.sun.management.` properties.
pub(crate) fn start_from_properties(cx: &mut Thread) -> Throws<()> {
    invoke_agent(cx, "startAgent", "()V", None).map(drop)
}

pub(crate) fn start_remote(cx: &mut Thread, given: &Arguments) -> Answer {
    let options: Vec<_> = given
        .0
        .iter()
        .map(|(name, value)| format!("com.sun.management.{name}={value}"))
        .collect();
    let options = options.join(",");
    call_agent(
        cx,
        "startRemoteManagementAgent",
        "(Ljava/lang/String;)V",
        Some(&options),
    )
}

pub(crate) fn call_agent(
    cx: &mut Thread,
    name: &str,
    descriptor: &str,
    text: Option<&str>,
) -> Answer {
    in_java(cx, |cx| match invoke_agent(cx, name, descriptor, text)? {
        Value::Reference(Some(reply)) => Ok(cx.get(reply).to_name()),
        _ => Ok(String::new()),
    })
}

fn invoke_agent(
    cx: &mut Thread,
    name: &str,
    descriptor: &str,
    text: Option<&str>,
) -> Throws<Value> {
    let module = cx.new_string("jdk.management.agent")?;
    method!(
        "jdk/internal/module/Modules",
        "loadModule",
        "(Ljava/lang/String;)Ljava/lang/Module;"
    )
    .call(cx, &[module.into()])?;
    let agent = vm()
        .boot_loader
        .load_class(cx, "jdk/internal/agent/Agent")?;
    let method = agent.find_method(name, descriptor);
    let method = method.ok_or_else(|| cx.throw(exception::NO_SUCH_METHOD, name))?;
    match text {
        Some(text) => {
            let text = cx.new_string(text)?;
            cx.call(method, &[text.into()])
        }
        None => cx.call(method, &[]),
    }
}

/// The system's or the agents' properties, as `Properties.store` writes them.
pub(crate) fn stored_properties(cx: &mut Thread, serializer: &str) -> Answer {
    in_java(cx, |cx| {
        let support = class!("jdk/internal/vm/VMSupport").get(cx)?;
        let method = support.find_method(serializer, "()[B");
        let bytes = cx.call(method.expect("in every supported JDK"), &[])?;
        text_of_bytes(cx, bytes)
    })
}

pub(crate) fn text_of_bytes(cx: &mut Thread, array: Value) -> Throws<String> {
    let array = cx.non_null(array.reference())?;
    Ok(String::from_utf8_lossy(cx.get(array).elements()).into())
}

/// `VMSupport.initAgentProperties`. The JDK's agents add their addresses to these.
pub(crate) fn agent_properties(cx: &mut Thread, properties: Handle) -> Throws<Handle> {
    for (key, value) in [
        ("sun.java.command", launch_property("sun.java.command")),
        ("sun.jvm.flags", String::new()),
        ("sun.jvm.args", vm_arguments()),
    ] {
        let arguments = [
            properties.into(),
            cx.new_string(key)?.into(),
            cx.new_string(&value)?.into(),
        ];
        method!(
            "java/util/Properties",
            "setProperty",
            "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;"
        )
        .call(cx, &arguments)?;
    }
    Ok(properties)
}
