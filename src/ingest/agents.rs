//! A capture's GPUs.

use itertools::Itertools;

use crate::model::{Agent, AgentRef};
use crate::tables::AgentRow;

#[derive(Debug, Default)]
pub struct Agents(Vec<Agent>);

impl Agents {
    /// The best source lists them. Others, such as `rocminfo`, add what it lacks about the same chip.
    pub fn merge<'a>(sources: impl Iterator<Item = &'a Vec<Agent>>) -> Self {
        let mut lists = sources.filter(|agents| !agents.is_empty());
        let mut agents = lists.next().cloned().unwrap_or_default();
        for other in lists.flatten() {
            agents.iter_mut().filter(|agent| agent.target == other.target).for_each(|agent| complete(agent, other));
        }
        Self(agents)
    }

    /// The chip, if all are the same.
    pub fn chip(&self) -> Option<&str> {
        self.0.iter().map(|agent| agent.target.as_deref()).all_equal_value().ok()?
    }

    /// On a machine with one GPU, every name is of that one.
    pub fn id(&self, name: Option<AgentRef>) -> Option<i64> {
        let named = self.0.iter().position(|agent| name.is_some_and(|name| agent.names.contains(&name)));
        match (named.or((self.0.len() == 1).then_some(0)), name) {
            (Some(position), _) => Some(self.id_at(position)),
            (None, Some(AgentRef::Node(number) | AgentRef::LogicalNode(number) | AgentRef::Gpu(number)))
                if self.0.is_empty() =>
            {
                Some(number)
            }
            _ => None,
        }
    }

    fn id_at(&self, position: usize) -> i64 {
        let node = self.0[position]
            .names
            .iter()
            .find_map(|name| if let AgentRef::Node(node) = name { Some(*node) } else { None });
        node.unwrap_or(position as i64)
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = AgentRow> {
        self.0.iter().enumerate().map(|(position, agent)| AgentRow {
            agent_id: self.id_at(position),
            name: agent.product.clone(),
            target: agent.target.clone(),
            compute_units: agent.compute_units,
            wave_size: agent.wave_size,
            clock_mhz: agent.clock_mhz,
            lds_bytes: agent.lds_bytes,
            l1_bytes: agent.l1_bytes,
            l2_bytes: agent.l2_bytes,
            cache_line_bytes: agent.cache_line_bytes,
        })
    }
}

fn complete(agent: &mut Agent, other: &Agent) {
    agent.product = agent.product.take().or_else(|| other.product.clone());
    for (own, other) in [
        (&mut agent.compute_units, other.compute_units),
        (&mut agent.wave_size, other.wave_size),
        (&mut agent.clock_mhz, other.clock_mhz),
        (&mut agent.lds_bytes, other.lds_bytes),
        (&mut agent.l1_bytes, other.l1_bytes),
        (&mut agent.l2_bytes, other.l2_bytes),
        (&mut agent.cache_line_bytes, other.cache_line_bytes),
    ] {
        *own = own.or(other);
    }
}
