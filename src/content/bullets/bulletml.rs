//! Compiles BulletML, as libBulletML 0.0.6 reads it.
//!
//! Its directions are 0 up, where ours are 0 along +x, and its speeds and times are in frames of 1/60 s.

use std::cell::Cell;
use std::collections::BTreeMap;

use roxmltree::NodeId;
use rustc_hash::FxHashMap;

use super::keys::{self, KIND_KEYS, MAX_ARGS};
use super::xml::{self, Xml, elements, name_of};
use super::{Compiler, MAX_WORK, Read, identity};
use crate::Name;
use crate::bullet::code::{Address, Basis, Change, Channel, Code, Kind, Op, Shot, Value};
use crate::bullet::number::{Binary, Number, Unary, Variable};
use crate::content::assets::Cursor;
use crate::types::digest::Digest;
use crate::types::easing::Easing;
use crate::types::suggest;

const FRAME_RATE: f64 = 60.0;
/// How deeply actions may be written inside each other. References are not limited here.
const MAX_DEPTH: usize = 64;
const COMMANDS: &[&str] = &[
    "action",
    "actionRef",
    "repeat",
    "fire",
    "fireRef",
    "changeSpeed",
    "changeDirection",
    "accel",
    "wait",
    "vanish",
];

type Node<'a> = roxmltree::Node<'a, 'a>;

pub(super) struct Options<'a> {
    rank: Option<f64>,
    scale: f64,
    /// Where the pattern's forward points.
    facing: Option<f64>,
    /// How its bullets look, and how those with a certain label do.
    look: Kind,
    labels: BTreeMap<&'a str, (Kind, Cursor<'a>)>,
}

impl<'a> Options<'a> {
    pub fn plain() -> Self {
        let look = Kind { is_emitter: false, radius: Kind::DEFAULT_RADIUS, ..Kind::plain() };
        Self { rank: None, scale: 1.0, facing: None, look, labels: BTreeMap::new() }
    }

    pub fn read(at: Cursor<'a>) -> Read<Self> {
        at.only_keys(&[KIND_KEYS, &["bulletml", "rank", "scale", "facing", "labels"]].concat())?;
        let look = keys::kind(at, Self::plain().look)?;
        let mut labels = BTreeMap::new();
        for (label, at) in at.optional("labels", Cursor::fields)?.into_iter().flatten() {
            at.only_keys(KIND_KEYS)?;
            labels.insert(label, (keys::kind(at, look.clone())?, at));
        }
        let scale = at.optional("scale", |at| at.f32_where("above 0", |scale| scale > 0.0))?;
        let facing = at.optional("facing", Cursor::f32)?.map(f64::from);
        Ok(Self {
            rank: at.optional("rank", Cursor::f64)?,
            scale: scale.unwrap_or(1.0).into(),
            facing,
            look,
            labels,
        })
    }

    /// That of the file at `path`, with these options.
    fn identity(&self, path: &Name) -> u64 {
        let all = (path, self.rank, self.scale, self.facing, identity::of_keys(&self.look));
        let labels = self.labels.iter().map(|(label, (look, _))| (label, identity::of_keys(look)));
        Digest::default().with(all).with_set(labels).0
    }
}

/// What an element is compiled as, when it is not compiled in its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// What a reference calls. For a bullet, that fires it.
    Routine,
    /// A bullet's actions.
    Thread,
}

struct Reader<'a> {
    code: &'a mut Code,
    work: &'a Cell<usize>,
    xml: &'a Xml<'a>,
    options: &'a Options<'a>,
    identity: u64,
    is_horizontal: bool,
    /// The degrees by which `facing` turns the pattern.
    turn: f64,
    /// By the element's name and its label.
    labelled: FxHashMap<(&'a str, &'a str), Node<'a>>,
    /// The index of each bullet's kind. Those with no action and no look of their own share one.
    kinds: FxHashMap<Option<NodeId>, u32>,
    waiting: Vec<(Node<'a>, Role)>,
    starts: FxHashMap<(NodeId, Role), Address>,
    calls: Vec<(Address, NodeId)>,
}

impl AsMut<Code> for Reader<'_> {
    fn as_mut(&mut self) -> &mut Code {
        self.code
    }
}

impl Compiler<'_> {
    /// Adds a file's emitter and its bullets, and gives the emitter's index.
    pub(super) fn add_bulletml(
        &mut self,
        path: &Name,
        text: &str,
        options: &Options<'_>,
        identity: Option<u64>,
    ) -> Read<u32> {
        self.work += text.len();
        let text = xml::without_entities(text);
        let xml = Xml::parse(path, &text)?;
        let root = xml.document.root_element();
        if name_of(root) != "bulletml" {
            return Err(xml.error(root, "is the outermost element, and must be <bulletml>"));
        }
        let types = [("vertical", false), ("horizontal", true), ("none", false)];
        let is_horizontal = type_of(&xml, root, &types)?;
        let forward = if is_horizontal { 180.0 } else { 90.0 };
        let label = |node| Some(((name_of(node), Node::attribute(&node, "label")?), node));
        let reader = Reader {
            code: &mut self.code,
            work: Cell::from_mut(&mut self.work),
            xml: &xml,
            options,
            identity: identity.unwrap_or_else(|| options.identity(path)),
            is_horizontal,
            turn: options.facing.map_or(0.0, |facing| (facing - forward) % 360.0),
            labelled: root.descendants().filter_map(label).collect(),
            kinds: FxHashMap::default(),
            waiting: Vec::new(),
            starts: FxHashMap::default(),
            calls: Vec::new(),
        };
        reader.read(root)
    }
}

/// An element's `type`. The first choice is the default.
fn type_of<T: Copy>(xml: &Xml<'_>, node: Node<'_>, choices: &[(&str, T)]) -> Read<T> {
    let given = node.attribute("type").unwrap_or(choices[0].0);
    choices.iter().find(|(name, _)| *name == given).map(|&(_, value)| value).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        xml.error(node, format_args!("has the type \"{given:.40}\", and must have one of {names}"))
    })
}

fn child<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    elements(node).find(|&child| name_of(child) == name)
}

/// In the order in which a bullet runs them.
fn actions_of(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let named = move |name| elements(node).filter(move |&child| name_of(child) == name);
    named("action").chain(named("actionRef"))
}

impl<'a> Reader<'a> {
    fn read(mut self, root: Node<'a>) -> Read<u32> {
        self.expect_children(root, &["action", "bullet", "fire"])?;
        let is_top = |node: &Node<'_>| {
            name_of(*node) == "action"
                && node.attribute("label").is_some_and(|label| label.starts_with("top"))
        };
        let tops: Vec<Node<'a>> = root.descendants().filter(is_top).collect();
        let emitter = self.code.kinds.len();
        let Kind { edge, is_players, is_immune, tag, .. } = self.options.look.clone();
        let (identity, direction) = (self.identity, Some(self.turn - 90.0));
        self.code.kinds.push(Kind {
            identity,
            direction,
            edge,
            is_players,
            is_immune,
            tag,
            ..Kind::plain()
        });

        // What nothing uses is compiled too, so that its mistakes are found.
        let all = elements(root).chain(tops.iter().copied());
        self.waiting = all.map(|node| (node, Role::Routine)).collect();
        self.waiting.reverse();
        while let Some((node, role)) = self.waiting.pop() {
            if !self.starts.contains_key(&(node.id(), role)) {
                self.starts.insert((node.id(), role), self.code.here());
                self.add_routine(node, role)?;
            }
        }
        if tops.is_empty() {
            return Err(self.xml.error(root, "has no <action> whose label starts with \"top\""));
        }
        for (&label, (_, at)) in &self.options.labels {
            if !self.labelled.contains_key(&("bullet", label)) {
                let (path, hint) = (self.xml.path(), self.label_hint("bullet", label));
                return Err(at.error(format_args!("is the label of no <bullet> in {path}{hint}")));
            }
        }
        let start_of = |node, role| self.starts.get(&(node, role)).copied();
        for &(address, node) in &self.calls {
            if let (Op::Call { to, .. }, Some(start)) =
                (&mut self.code.ops[address as usize], start_of(node, Role::Routine))
            {
                *to = start;
            }
        }
        for (node, &kind) in &self.kinds {
            self.code.kinds[kind as usize]
                .threads
                .extend(node.and_then(|node| start_of(node, Role::Thread)));
        }
        self.code.kinds[emitter]
            .threads
            .extend(tops.iter().filter_map(|top| start_of(top.id(), Role::Routine)));
        Ok(emitter as u32)
    }

    fn add_routine(&mut self, node: Node<'a>, role: Role) -> Read<()> {
        self.code.mark(self.xml.path(), Some(self.xml.line_of(node)));
        match (role, name_of(node)) {
            (Role::Thread, _) => {
                for (place, action) in actions_of(node).enumerate() {
                    self.code.ops.extend((place > 0).then_some(Op::Yield));
                    self.add_command(action, 0)?;
                }
            }
            (_, "bullet") => self.add_bullet(node)?,
            _ => self.add_command(node, 0)?,
        }
        self.code.ops.push(Op::Return);
        self.code
            .check_size()
            .map_err(|why| self.xml.error(node, format_args!("makes a pattern that {why}")))
    }

    /// Counts a look through an element's children, of which a reference or a nested `top` takes another.
    fn count_work(&self, node: Node<'a>) -> Read<()> {
        let cost = |child: Node<'_>| {
            4 + child.text().filter(|_| child.is_text()).map_or(0, |text| 4 * text.trim().len())
        };
        self.work.set(self.work.get() + node.children().map(cost).sum::<usize>());
        match self.work.get() > MAX_WORK {
            true => Err(self.xml.error(node, "makes a pattern that is too large to compile")),
            false => Ok(()),
        }
    }

    fn expect_children(&self, node: Node<'a>, names: &[&str]) -> Read<()> {
        self.count_work(node)?;
        let Some(stray) = elements(node).find(|&child| !names.contains(&name_of(child))) else {
            return Ok(());
        };
        let hint = suggest::hint(name_of(stray), names.iter().copied());
        Err(self.xml.error(stray, format_args!("cannot be inside <{}>{hint}", name_of(node))))
    }

    fn require(&self, node: Node<'a>, name: &str) -> Read<Node<'a>> {
        child(node, name).ok_or_else(|| self.xml.error(node, format_args!("has no <{name}>")))
    }

    fn number(&self, node: Node<'a>) -> Read<Number> {
        self.expect_children(node, &[])?;
        let text: String =
            node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
        let number = Number::parse(&text)
            .map_err(|why| self.xml.error(node, format_args!("is wrong: {why}")))?;
        Ok(self
            .options
            .rank
            .into_iter()
            .fold(number, |number, rank| number.given(Variable::Rank, rank)))
    }

    fn seconds(&self, node: Node<'a>) -> Read<Number> {
        Ok(self.number(node)?.then(Unary::Truncate).with(Binary::Divide, FRAME_RATE))
    }

    fn add_command(&mut self, node: Node<'a>, depth: usize) -> Read<()> {
        if depth > MAX_DEPTH {
            return Err(self.xml.error(node, format_args!("is more than {MAX_DEPTH} levels deep")));
        }
        let name = name_of(node);
        match name {
            "action" => {
                self.expect_children(node, COMMANDS)?;
                // An op that does nothing, so that an empty action waits for the clock like any other.
                self.code
                    .ops
                    .extend(elements(node).next().is_none().then_some(Op::Wait(0.0.into())));
                elements(node).try_for_each(|child| self.add_command(child, depth + 1))
            }
            "repeat" => {
                self.expect_children(node, &[COMMANDS, &["times"]].concat())?;
                let times = self.number(self.require(node, "times")?)?.with(Binary::Max, 1.0);
                let first =
                    actions_of(node).next().map_or_else(|| self.require(node, "action"), Ok)?;
                let mut body = elements(node).skip_while(|&child| child != first);
                Code::repeat(self, times, |reader| {
                    body.try_for_each(|child| reader.add_command(child, depth + 1))
                })
            }
            "actionRef" | "fireRef" => self.add_call(node),
            "fire" => self.add_fire(node),
            "wait" => self.seconds(node).map(|seconds| self.code.ops.push(Op::Wait(seconds))),
            "vanish" => self.expect_children(node, &[]).map(|()| self.code.ops.push(Op::Vanish)),
            "times" => Ok(()),
            _ => self.add_change(node),
        }
    }

    fn target_of(&self, reference: Node<'a>) -> Read<Node<'a>> {
        let sort = name_of(reference).trim_end_matches("Ref");
        let label = reference
            .attribute("label")
            .ok_or_else(|| self.xml.error(reference, "has no label"))?;
        self.labelled.get(&(sort, label)).copied().ok_or_else(|| {
            let hint = self.label_hint(sort, label);
            let why = format_args!("finds no <{sort}> with the label \"{label:.60}\"{hint}");
            self.xml.error(reference, why)
        })
    }

    fn label_hint(&self, sort: &str, label: &str) -> String {
        let labels =
            self.labelled.keys().filter(|(name, _)| *name == sort).map(|(_, label)| *label);
        suggest::hint(label, labels)
    }

    fn add_call(&mut self, reference: Node<'a>) -> Read<()> {
        self.expect_children(reference, &["param"])?;
        let target = self.target_of(reference)?;
        let mut args =
            elements(reference).map(|param| self.number(param)).collect::<Read<Vec<_>>>()?;
        args.truncate(MAX_ARGS);
        self.calls.push((self.code.here(), target.id()));
        self.waiting.push((target, Role::Routine));
        self.code.ops.push(Op::Call { to: 0, args });
        Ok(())
    }

    /// Each speed and direction becomes the previous one, and the bullet then leaves with those.
    fn add_fire(&mut self, fire: Node<'a>) -> Read<()> {
        self.expect_children(fire, &["direction", "speed", "bullet", "bulletRef"])?;
        let written = child(fire, "bulletRef").filter(|_| child(fire, "bullet").is_none());
        let bullet = written
            .map_or_else(|| self.require(fire, "bullet"), |reference| self.target_of(reference))?;
        self.count_work(bullet)?;
        self.remember_both(fire)?;
        let lacks = |name| child(fire, name).or(child(bullet, name)).is_none();
        let default_speed = Value(Basis::Zero, self.unit_speed().into());
        self.code.ops.extend(lacks("speed").then_some(Op::RememberSpeed(default_speed)));
        self.code.ops.extend(
            lacks("direction").then_some(Op::RememberDirection(Value(Basis::Aim, 0.0.into()))),
        );
        match written {
            Some(reference) => self.add_call(reference),
            None => self.add_bullet(bullet),
        }
    }

    fn add_bullet(&mut self, bullet: Node<'a>) -> Read<()> {
        self.expect_children(bullet, &["direction", "speed", "action", "actionRef"])?;
        self.remember_both(bullet)?;
        let own_look = bullet.attribute("label").and_then(|label| self.options.labels.get(label));
        let acts = actions_of(bullet).next().is_some();
        let kind = *self
            .kinds
            .entry((acts || own_look.is_some()).then(|| bullet.id()))
            .or_insert_with(|| {
                self.waiting.extend(acts.then_some((bullet, Role::Thread)));
                self.code.kinds.push(Kind {
                    identity: self.identity,
                    ..own_look.map_or(&self.options.look, |(look, _)| look).clone()
                });
                self.code.kinds.len() as u32 - 1
            });
        let previous = || Some(Value(Basis::Previous, 0.0.into()));
        self.code.ops.push(Op::Fire(
            kind,
            Shot { direction: previous(), speed: previous(), ..Shot::default() }.into(),
        ));
        Ok(())
    }

    fn remember_both(&mut self, node: Node<'a>) -> Read<()> {
        let speed = child(node, "speed")
            .map(|speed| self.speed(speed, Basis::PreviousOr(self.unit_speed())));
        self.code.ops.extend(speed.transpose()?.map(Op::RememberSpeed));
        let direction =
            child(node, "direction").map(|direction| self.direction(direction, Basis::Previous));
        self.code.ops.extend(direction.transpose()?.map(Op::RememberDirection));
        Ok(())
    }

    /// One pixel a frame.
    fn unit_speed(&self) -> f64 {
        FRAME_RATE * self.options.scale
    }

    /// `sequence` is what that type means here.
    fn direction(&self, node: Node<'a>, sequence: Basis) -> Read<Value> {
        let types = [
            ("aim", Basis::Aim),
            ("absolute", Basis::Zero),
            ("relative", Basis::Own),
            ("sequence", sequence),
        ];
        let (basis, number) = (type_of(self.xml, node, &types)?, self.number(node)?);
        let zero = self.turn - if self.is_horizontal { 180.0 } else { 90.0 };
        Ok(Value(
            basis,
            match basis {
                Basis::Zero => number.with(Binary::Add, zero),
                Basis::PerSecond => number.with(Binary::Multiply, FRAME_RATE),
                _ => number,
            },
        ))
    }

    fn speed(&self, node: Node<'a>, sequence: Basis) -> Read<Value> {
        let types = [("absolute", Basis::Zero), ("relative", Basis::Own), ("sequence", sequence)];
        let basis = type_of(self.xml, node, &types)?;
        let unit = self.unit_speed() * if basis == Basis::PerSecond { FRAME_RATE } else { 1.0 };
        Ok(Value(basis, self.number(node)?.with(Binary::Multiply, unit)))
    }

    fn add_change(&mut self, node: Node<'a>) -> Read<()> {
        let names: &[&str] = match name_of(node) {
            "changeDirection" => &["term", "direction"],
            "changeSpeed" => &["term", "speed"],
            _ => &["term", "horizontal", "vertical"],
        };
        self.expect_children(node, names)?;
        let (over, turn) = (Some(self.seconds(self.require(node, "term")?)?), self.turn as f32);
        let change = |channel, to| {
            Op::Change(Change { channel, to, over: over.clone(), easing: Easing::LINEAR }.into())
        };
        let (channel, to, remember): (_, _, fn(Value) -> Op) = match names[1] {
            "direction" => {
                let to = self.direction(self.require(node, "direction")?, Basis::PerSecond)?;
                (Channel::Direction(Channel::UP + turn), to, Op::RememberDirection)
            }
            "speed" => (
                Channel::Speed,
                self.speed(self.require(node, "speed")?, Basis::PerSecond)?,
                Op::RememberSpeed,
            ),
            _ => {
                let axes = if self.is_horizontal { [-90.0, 0.0] } else { [0.0, 90.0] };
                for (name, axis) in names[1..].iter().zip(axes) {
                    let to = child(node, name)
                        .map(|node| self.speed(node, Basis::PerSecond))
                        .transpose()?;
                    self.code.ops.extend(to.map(|to| change(Channel::Drift(axis + turn), to)));
                }
                // An op that does nothing, so that one with neither axis waits for the clock too.
                self.code.ops.push(Op::Wait(0.0.into()));
                return Ok(());
            }
        };
        match to.0 {
            Basis::PerSecond => self.code.ops.push(change(channel, to)),
            _ => self
                .code
                .ops
                .extend([remember(to), change(channel, Value(Basis::Previous, 0.0.into()))]),
        }
        Ok(())
    }
}
