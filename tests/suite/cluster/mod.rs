//! `--cluster`, on Ballista's own programs. `tests/cluster.sh` builds those and runs this.

#[cfg(feature = "cluster-servers")]
mod answers;
#[cfg(feature = "cluster-servers")]
mod failures;
#[cfg(feature = "cluster-servers")]
mod servers;

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_clusters_says_how_to_get_them() {
    for command in ["sql", "shell", "hotspots"] {
        let outcome = crate::support::wavelake([command, "ds", "--cluster", "df://127.0.0.1:1"]).exits_with(2);
        assert!(outcome.stderr.contains("--features cluster"), "{}", outcome.stderr);
    }
}
