//! Times one workload against all its peers, or those named: the quick turn while tuning.

use benches::{Result, Row, compare, workloads};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (name, peers) = arguments
        .split_first()
        .ok_or("usage: time-workload WORKLOAD [PEER]...")?;
    let workloads = workloads();
    let workload = workloads
        .iter()
        .find(|workload| workload.name == name)
        .ok_or_else(|| format!("no workload is called {name}"))?;

    println!("{}", Row::header());
    for peer in &workload.peers {
        if peers.is_empty() || peers.iter().any(|name| name == peer.name) {
            println!("{}", compare(workload, peer));
        }
    }
    Ok(())
}
