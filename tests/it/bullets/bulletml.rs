//! BulletML. The expected values are libBulletML 0.0.6's, but for the expressions that it misreads.

use script_host::serde_json::{Value, json};
use script_host::{MemoryAssets, Result, Volley};

use super::*;
use crate::support::assert_contains;

fn load(bytes: impl AsRef<[u8]>, mut options: Value) -> Result<ScriptHost> {
    let assets = MemoryAssets::new();
    assets.insert("a.xml", bytes.as_ref());
    let mut host = ScriptHost::builder().assets(assets).build()?;
    host.set_players([Player::new(0, PLAYER)]);
    options["bulletml"] = "a.xml".into();
    let kind = host.bullet_kind(options)?;
    host.fire(&kind, Volley::at([0.0, 0.0]))?;
    Ok(host)
}

fn top(actions: &str, rest: &str) -> String {
    format!("<bulletml><action label='top'>{actions}</action>{rest}</bulletml>")
}

fn after(ticks: u32, text: &str) -> ScriptHost {
    let mut host = load(text, json!({})).unwrap();
    play(&mut host, ticks);
    host
}

fn fire(direction: &str, value: &str) -> String {
    format!("<fire><direction type='{direction}'>{value}</direction><bullet/></fire>")
}

#[test]
fn directions_start_up_and_a_sequence_with_no_previous_aims() {
    let shots = [("sequence", "30"), ("sequence", "30"), ("absolute", "90"), ("aim", "-5")];
    let host = after(1, &top(&shots.map(|(how, value)| fire(how, value)).concat(), ""));
    assert_eq!((angles(&host), speeds(&host)), (vec![180.0, 210.0, 0.0, 175.0], vec![60.0; 4]));
}

#[test]
fn a_horizontal_pattern_loses_a_quarter_turn_and_options_turn_and_scale() {
    let down = top(&fire("absolute", "180"), "");
    assert_eq!(
        angles(&after(1, &down.replace("<bulletml>", "<bulletml type='horizontal'>"))),
        [0.0]
    );
    let mut host = load(down, json!({ "facing": 180, "scale": 2 })).unwrap();
    play(&mut host, 1);
    assert_eq!((angles(&host), speeds(&host)), (vec![180.0], vec![120.0]));
}

#[test]
fn counts_and_waits_are_truncated_and_a_repeat_runs_at_least_once() {
    let repeat = |times| {
        let body = "<action><fire><bullet/></fire><wait>2.9</wait></action>";
        top(&format!("<repeat><times>{times}</times>{body}</repeat>"), "")
    };
    let fired = |ticks, times| after(ticks, &repeat(times)).bullets().len();
    assert_eq!([fired(2, "3.9"), fired(3, "3.9"), fired(30, "3.9"), fired(30, "0")], [1, 2, 3, 1]);
}

#[test]
fn a_ramp_starts_in_the_next_frame() {
    let change = "<changeSpeed><speed>5</speed><term>4</term></changeSpeed>";
    let text = top(&format!("<fire><bullet><action>{change}</action></bullet></fire>"), "");
    assert_eq!(
        [2, 3, 6, 9].map(|ticks| speeds(&after(ticks, &text))[0]),
        [60.0, 120.0, 300.0, 300.0]
    );
}

#[test]
fn a_half_turn_tells_360_from_0() {
    for (from, how, to, halfway) in [
        (90, "absolute", 270, 0.0),
        (270, "absolute", 90, 0.0),
        (180, "absolute", 0, 270.0),
        (180, "absolute", 360, 90.0),
        (180, "relative", 180, 90.0),
        (0, "absolute", 180, 270.0),
        (360, "absolute", 180, 90.0),
    ] {
        let change = format!(
            "<changeDirection><direction type='{how}'>{to}</direction><term>10</term></changeDirection>"
        );
        let shot = format!(
            "<fire><direction type='absolute'>{from}</direction><bullet><action>{change}</action></bullet></fire>"
        );
        assert_eq!(
            (angles(&after(7, &top(&shot, "")))[0] + 90.0) % 360.0,
            halfway,
            "{from} {how} {to}"
        );
    }
}

#[test]
fn a_missing_parameter_is_one_and_the_last_duplicate_label_wins() {
    let bullets =
        "<bullet label='b'/><bullet label='b'><speed>$1 % 4 + +1e1 * $2 - -(-2)</speed></bullet>";
    let text = top("<fire><bulletRef label='b'><param>7</param></bulletRef></fire>", bullets);
    assert_eq!(speeds(&after(1, &text)), [660.0]);
}

#[test]
fn an_emitter_lasts_until_all_its_threads_have_ended() {
    let text = top("", "<action label='top2'><wait>5</wait><fire><bullet/></fire></action>");
    assert_eq!([3, 9].map(|ticks| after(ticks, &text).bullets().emitters()), [1, 0]);
    assert_eq!(after(9, &text).bullets().len(), 1);
}

#[test]
fn labels_give_bullets_their_looks() {
    let text = top("<fire><bullet label='big'/></fire><fire><bullet/></fire>", "");
    let options = json!({ "sprite": "dot", "labels": { "big": { "radius": 9 } } });
    let mut host = load(&text, options).unwrap();
    play(&mut host, 1);
    let looks =
        host.bullets().iter().map(|bullet| (bullet.info().sprite.as_deref(), bullet.info().radius));
    assert!(looks.eq([(Some("dot"), 9.0), (Some("dot"), 4.0)]));
    assert_contains(load(&text, json!({ "labels": { "bug": {} } })).unwrap_err(), "\"big\"");
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let deep = "<action>".repeat(20_000) + &"</action>".repeat(20_000);
    for (second_line, expected) in [
        ("<fire></bullet>", "not well-formed"),
        ("<actionRef label='tpo'/>", "did you mean \"top\"?"),
        ("<fire><bulletRef label='none'/></fire>", "no <bullet> with the label \"none\""),
        ("<fireRef/>", "has no label"),
        ("<fire/>", "has no <bullet>"),
        ("<wiat>1</wiat>", "did you mean \"wait\"?"),
        ("<wait>1 +</wait>", "a number is missing"),
        ("<repeat><action/></repeat>", "has no <times>"),
        ("<fire><speed type='aim'>1</speed><bullet/></fire>", "has the type \"aim\""),
        (&deep, "levels deep"),
        (
            &format!("<vanish {}/>", (0..300).map(|n| format!("a{n}='' ")).collect::<String>()),
            "attributes",
        ),
        (
            &format!(
                "<fire><bullet label='b'>{}</bullet></fire>{}",
                "<!---->".repeat(5000),
                "<fire><bulletRef label='b'/></fire>".repeat(500)
            ),
            "too large",
        ),
    ] {
        let error = load(top(&format!("\n{second_line}\n"), ""), json!({})).unwrap_err();
        assert_contains(&error, "a.xml:2");
        assert_contains(&error, expected);
    }
    for (text, expected) in [
        ("", "a.xml:1"),
        ("<bulletml>\n<action>", "a.xml:2"),
        ("<bulletml/>", "\"top\""),
        ("<html/>", "must be <bulletml>"),
    ] {
        assert_contains(load(text, json!({})).unwrap_err(), expected);
    }
}

#[test]
fn an_entity_is_never_expanded_or_fetched() {
    let level = |n: u32| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10));
    let bomb = format!("<!ENTITY e0 '1'>{}", (1..=9).map(level).collect::<String>());
    for declarations in [&bomb, "<!ENTITY e9 SYSTEM 'a.xml'>"] {
        let text =
            format!("<!DOCTYPE bulletml [{declarations}]>\n{}", top("\n<wait>&e9;</wait>", ""));
        assert_contains(load(text, json!({})).unwrap_err(), "a.xml:3: `&e9;` is an entity");
    }
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let text = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?>\n<!DOCTYPE bulletml SYSTEM 'bulletml.dtd'>\n<!-- é -->\n{}\n",
            top(&fire("absolute", "100\n+ 20"), "")
        )
    };
    let utf_16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text("UTF-16")).encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    for bytes in [
        text("UTF-8").into_bytes(),
        format!("\u{feff}{}", text("UTF-8")).into_bytes(),
        text("UTF-8").replace('\n', "\r\n").into_bytes(),
        text("UTF-8").replace('\n', "\r").into_bytes(),
        text("ISO-8859-1").chars().map(|next| next as u8).collect(),
        utf_16(u16::to_le_bytes),
        utf_16(u16::to_be_bytes),
    ] {
        let mut host = load(&bytes, json!({})).unwrap();
        play(&mut host, 1);
        assert_eq!(angles(&host), [30.0]);
    }
}
