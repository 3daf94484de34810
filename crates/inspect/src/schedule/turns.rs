//! Whose turn it is, and the virtual clock.
//!
//! Invariant: of the threads listed here, only the one whose turn it is runs Java, apart from those
//! that are [`State::Away`].

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use runtime::{Peer, Thread, ThreadStatus};

use super::choices::{Chooser, Plan};
use crate::happens_before::policy::Origin;

pub const MAIN: u64 = 1;

const STEP_TIME: Duration = Duration::from_micros(1);
const YIELD_TIME: Duration = Duration::from_micros(100);
/// A later deadline means "never".
const END_OF_TIME: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
/// No turn is longer than this many steps. A sleep is cut short after as many.
const LONGEST_TURN: u64 = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Running, or able to.
    Ready,
    /// Ready, but would have another go first.
    Yielding,
    Waiting(Option<Duration>),
    /// It lost its turn while blocked in C code, and asks for another at its next step.
    Away,
    Ended,
}

impl State {
    pub fn waiting_until(deadline: Option<Duration>) -> State {
        State::Waiting(deadline.filter(|deadline| *deadline < END_OF_TIME))
    }
}

struct Player {
    /// As it was when the thread started.
    name: String,
    state: State,
    /// Whether it has been woken since it last waited.
    is_woken: bool,
    /// A `Cleaner` wakes every minute with nothing to do, which is no sign of life.
    is_cleaner: bool,
    /// `None` until it has an OS thread.
    peer: Option<Arc<Peer>>,
    bell: Arc<Condvar>,
}

impl Player {
    /// Its deadline, and whether that ends a sleep rather than a wait for something else.
    fn alarm(&self) -> Option<(Duration, bool)> {
        let State::Waiting(Some(deadline)) = self.state else {
            return None;
        };
        let is_asleep = self
            .peer
            .as_ref()
            .is_some_and(|peer| peer.status() == ThreadStatus::Sleeping);
        if self.is_cleaner && !is_asleep {
            return None;
        }
        Some((deadline, is_asleep))
    }
}

/// No thread can run, now or later.
pub struct Stuck;

pub struct Turns {
    players: BTreeMap<u64, Player>,
    current: Option<u64>,
    pub now: Duration,
    /// No waiting thread has an earlier deadline.
    next_deadline: Duration,
    last_minute: u64,
    pub chooser: Chooser,
    pub steps: u64,
    turn_began: u64,
}

/// Blocks until it is the turn of thread `id`.
pub fn wait(turns: &Mutex<Turns>, id: u64) {
    let mut turns = turns.lock();
    let bell = turns.players[&id].bell.clone();
    bell.wait_while(&mut turns, |turns| !turns.is_turn_of(id));
}

impl Turns {
    pub fn new() -> Turns {
        Turns {
            players: BTreeMap::new(),
            current: Some(MAIN),
            now: Duration::ZERO,
            next_deadline: Duration::MAX,
            last_minute: 0,
            chooser: Chooser::new(Plan::Seed(0)),
            steps: 0,
            turn_began: 0,
        }
    }

    pub fn start(&mut self, main: &Thread, plan: Plan) {
        self.chooser = Chooser::new(plan);
        self.add(MAIN, "main".into(), false);
        self.introduce(main.peer().clone());
    }

    pub fn add(&mut self, id: u64, name: String, is_cleaner: bool) {
        let player = Player {
            name,
            state: State::Ready,
            is_woken: false,
            is_cleaner,
            peer: None,
            bell: Arc::default(),
        };
        self.players.insert(id, player);
        self.resume_if_idle();
    }

    pub fn introduce(&mut self, peer: Arc<Peer>) {
        self.players
            .entry(peer.id)
            .and_modify(|player| player.peer = Some(peer));
    }

    pub fn has(&self, id: u64) -> bool {
        self.players.contains_key(&id)
    }

    pub fn is_turn_of(&self, id: u64) -> bool {
        self.current == Some(id)
    }

    pub fn current_peer(&self) -> Option<Arc<Peer>> {
        self.players.get(&self.current?)?.peer.clone()
    }

    pub fn current_name(&self) -> Option<&str> {
        Some(&self.players.get(&self.current?)?.name)
    }

    pub fn is_new_minute(&mut self) -> bool {
        std::mem::replace(&mut self.last_minute, self.now.as_secs() / 60) != self.last_minute
    }

    /// Lets time pass, and says whether the thread must give way.
    pub fn step(&mut self, cx: &Thread, origin: Origin) -> bool {
        if !self.is_turn_of(cx.peer().id) || !self.has(MAIN) {
            return self.has(cx.peer().id);
        }
        self.steps += 1;
        self.pass(STEP_TIME);
        if self.steps.is_multiple_of(LONGEST_TURN) && self.alarms().all(|(_, is_asleep)| is_asleep)
        {
            self.skip_to_alarm();
        }
        if cx.internal_calls.get() == 0 {
            let has_rival = self.ready().nth(1).is_some();
            if self.chooser.preempts(cx.peer().id, origin, has_rival) {
                return true;
            }
        }
        self.steps - self.turn_began >= LONGEST_TURN
    }

    pub fn pass(&mut self, time: Duration) {
        self.now += time;
        if self.now < self.next_deadline {
            return;
        }
        self.next_deadline = Duration::MAX;
        for player in self.players.values_mut() {
            match player.state {
                State::Waiting(Some(deadline)) if deadline <= self.now => {
                    player.state = State::Ready
                }
                State::Waiting(Some(deadline)) => {
                    self.next_deadline = self.next_deadline.min(deadline)
                }
                _ => {}
            }
        }
    }

    fn alarms(&self) -> impl Iterator<Item = (Duration, bool)> {
        self.players.values().filter_map(Player::alarm)
    }

    fn skip_to_alarm(&mut self) -> Option<()> {
        let (deadline, _) = self.alarms().min()?;
        self.pass(deadline.saturating_sub(self.now));
        Some(())
    }

    fn ready(&self) -> impl Iterator<Item = u64> {
        self.players
            .iter()
            .filter(|(_, player)| player.state == State::Ready)
            .map(|(id, _)| *id)
    }

    pub fn wake(&mut self, id: u64) {
        match self.players.get_mut(&id) {
            Some(player) if matches!(player.state, State::Waiting(_)) => {
                player.state = State::Ready
            }
            Some(player) => player.is_woken = true,
            None => {}
        }
        self.resume_if_idle();
    }

    /// For threads from outside, and for time that passes while one is away.
    pub fn resume_if_idle(&mut self) {
        if self.current.is_none() {
            _ = self.choose(None);
        }
    }

    /// Puts thread `id` into `state`, and passes the turn on unless another has it.
    pub fn give_way(&mut self, id: u64, state: State) -> Result<(), Stuck> {
        let player = self.players.get_mut(&id).expect("one of ours");
        player.state = match state {
            State::Waiting(_) if std::mem::take(&mut player.is_woken) => State::Ready,
            State::Yielding => State::Ready,
            _ => state,
        };
        match state {
            State::Waiting(Some(deadline)) => self.next_deadline = self.next_deadline.min(deadline),
            State::Yielding => self.pass(YIELD_TIME),
            State::Ended => drop(self.players.remove(&id)),
            _ => {}
        }
        if self.current.is_some_and(|current| current != id) {
            Ok(())
        } else {
            self.choose(Some(id))
        }
    }

    /// Gives the turn to a ready thread, and to `last` only if there is no other.
    fn choose(&mut self, last: Option<u64>) -> Result<(), Stuck> {
        (self.current, self.turn_began) = (None, self.steps);
        while self.ready().next().is_none() {
            if self
                .players
                .values()
                .any(|player| player.state == State::Away)
            {
                return Ok(());
            }
            self.skip_to_alarm().ok_or(Stuck)?;
        }
        let others: Vec<_> = self.ready().filter(|id| Some(*id) != last).collect();
        self.current = self.chooser.next_thread(last, &others);
        if let Some(id) = self.current {
            self.players[&id].bell.notify_one();
        }
        Ok(())
    }
}
