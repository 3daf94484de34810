//! How much of the machine this process may use: its container's share, and what `ulimit` allows.

use std::fs;
use std::path::Path;

use crate::os;

const GROUPS: &str = "/proc/self/cgroup";
const ROOT: &str = "/sys/fs/cgroup";

/// The bytes of memory in this machine, or in this process's container if that has fewer.
pub fn machine_memory() -> usize {
    let groups = fs::read_to_string(GROUPS).unwrap_or_default();
    let limit = memory_limit(&groups, Path::new(ROOT));
    limit.unwrap_or(usize::MAX).min(os::physical_memory())
}

/// The processors that this process may run on, or fewer if its container's quota keeps fewer busy.
pub fn machine_processors() -> usize {
    let groups = fs::read_to_string(GROUPS).unwrap_or_default();
    let limit = processor_limit(&groups, Path::new(ROOT));
    limit.unwrap_or(usize::MAX).min(os::processors())
}

fn memory_limit(groups: &str, root: &Path) -> Option<usize> {
    lowest_limit(groups, root, "memory", |read| {
        let limit = read("memory.max").or_else(|| read("memory.limit_in_bytes"));
        limit?.parse().ok()
    })
}

/// A quota of 1.5 processors counts as 2, as on HotSpot: one thread could not use it up.
fn processor_limit(groups: &str, root: &Path) -> Option<usize> {
    lowest_limit(groups, root, "cpu", |read| {
        let version_1 = || Some(read("cpu.cfs_quota_us")? + " " + &read("cpu.cfs_period_us")?);
        let limit = read("cpu.max").or_else(version_1)?;
        let (quota, period) = limit.split_once(' ')?;
        let period: std::num::NonZeroUsize = period.parse().ok()?;
        Some(quota.parse::<usize>().ok()?.div_ceil(period.get()).max(1))
    })
}

/// The lowest limit on the listed control groups (version 1 or 2) and their ancestors. `limit_of` is
/// given a way to read one group's files.
fn lowest_limit(
    groups: &str,
    root: &Path,
    controller: &str,
    limit_of: impl Fn(&dyn Fn(&str) -> Option<String>) -> Option<usize>,
) -> Option<usize> {
    let mut limits = Vec::new();
    for line in groups.lines() {
        let Some((controllers, group)) = line.split_once(':').and_then(|it| it.1.split_once(":/"))
        else {
            continue;
        };
        // Version 2 has one hierarchy, which lists no controllers.
        let hierarchy = match controllers {
            "" => root.to_owned(),
            _ if controllers.split(',').any(|name| name == controller) => root.join(controller),
            _ => continue,
        };
        for group in Path::new(group).ancestors() {
            limits.extend(limit_of(&|file| {
                let text = fs::read_to_string(hierarchy.join(group).join(file)).ok()?;
                Some(text.trim().to_owned())
            }));
        }
    }
    limits.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_limit_is_the_lowest_on_the_way_to_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for (file, limit) in [
            ("pod/app/memory.max", "max\n"),
            ("pod/memory.max", "2048\n"),
            ("memory.max", "4096\n"),
            ("memory/memory.limit_in_bytes", "1024\n"),
            ("pod/app/cpu.max", "max 100000\n"),
            ("pod/cpu.max", "150000 100000\n"),
            ("cpu/x/cpu.cfs_quota_us", "20000\n"),
            ("cpu/x/cpu.cfs_period_us", "100000\n"),
            ("cpu/cpu.cfs_quota_us", "-1\n"),
            ("cpu/cpu.cfs_period_us", "100000\n"),
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), limit).unwrap();
        }
        let limits = |groups| (memory_limit(groups, root), processor_limit(groups, root));
        assert_eq!(limits("0::/pod/app\n"), (Some(2048), Some(2)));
        assert_eq!(limits("0::/\n"), (Some(4096), None));
        let version_1 = "3:cpu,cpuacct:/x\n2:memory:/docker/x\n";
        assert_eq!(limits(version_1), (Some(1024), Some(1)));
        assert_eq!(limits(""), (None, None));
    }
}
