//! Draws everything as one tinted disc, so that the example needs no pictures.

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_script_host::{DrawnBullet, Enemy, EnemyHealth, EnemyInfo, ScriptBullets, ScriptPlayer};

use crate::SCREEN;

const DISC_SIZE: u32 = 64;
const BAR_SIZE: Vec2 = Vec2::new(SCREEN.x - 40.0, 6.0);

#[derive(Resource)]
struct Disc(Handle<Image>);

/// One of the sprites that are used again for each frame's bullets.
#[derive(Component)]
struct BulletSprite;

#[derive(Component)]
struct HealthBar;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(13, 18, 32)))
        .add_systems(Startup, set_up)
        .add_systems(Update, (dress_enemies, dress_ships, draw_bullets, draw_health));
}

fn set_up(mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let radius = DISC_SIZE as f32 / 2.0;
    let pixels = (0..DISC_SIZE * DISC_SIZE).flat_map(|index| {
        let from_centre = UVec2::new(index % DISC_SIZE, index / DISC_SIZE).as_vec2() + 0.5 - radius;
        [255, 255, 255, ((radius - from_centre.length()) * 64.0) as u8]
    });
    let size = Extent3d { width: DISC_SIZE, height: DISC_SIZE, depth_or_array_layers: 1 };
    let image = Image::new(
        size,
        TextureDimension::D2,
        pixels.collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    commands.insert_resource(Disc(images.add(image)));
    commands.spawn(Camera2d);
    let bar = Sprite::from_color(Color::srgb_u8(255, 84, 112), BAR_SIZE);
    commands.spawn((HealthBar, bar, Transform::from_xyz(0.0, SCREEN.y / 2.0 - 14.0, 4.0)));
}

impl Disc {
    fn sprite(&self, color: Color, radius: f32) -> Sprite {
        Sprite {
            image: self.0.clone(),
            color,
            custom_size: Some(Vec2::splat(2.0 * radius)),
            ..default()
        }
    }
}

fn colour(text: Option<&str>) -> Color {
    text.and_then(|hex| Srgba::hex(hex).ok()).map_or(Color::srgb_u8(255, 209, 102), Color::from)
}

fn dress_enemies(
    enemies: Query<(Entity, &EnemyInfo), Added<Enemy>>,
    disc: Res<Disc>,
    mut commands: Commands,
) {
    for (entity, EnemyInfo(info)) in &enemies {
        let radius = info.data["radius"].as_f64().unwrap_or(12.0) as f32;
        commands.entity(entity).insert(disc.sprite(colour(info.data["colour"].as_str()), radius));
    }
}

fn dress_ships(ships: Query<Entity, Added<ScriptPlayer>>, disc: Res<Disc>, mut commands: Commands) {
    for ship in &ships {
        commands.entity(ship).insert(disc.sprite(Color::WHITE, 7.0));
    }
}

fn draw_bullets(
    bullets: ScriptBullets,
    disc: Res<Disc>,
    mut pool: Query<(&mut Sprite, &mut Transform, &mut Visibility), With<BulletSprite>>,
    mut commands: Commands,
) {
    let mut pool = pool.iter_mut();
    for (sprite, transform) in
        bullets.iter().flat_map(|drawn| sprites_of(&drawn, bullets.trail(&drawn), &disc))
    {
        match pool.next() {
            Some((mut old_sprite, mut old_transform, mut visibility)) => {
                (*old_sprite, *old_transform, *visibility) =
                    (sprite, transform, Visibility::Inherited);
            }
            None => _ = commands.spawn((BulletSprite, sprite, transform)),
        }
    }
    pool.for_each(|(.., mut visibility)| *visibility = Visibility::Hidden);
}

/// A bar for a straight laser, and otherwise a disc at the bullet and at each point of its trail.
fn sprites_of(drawn: &DrawnBullet, trail: Vec<Vec2>, disc: &Disc) -> Vec<(Sprite, Transform)> {
    let (info, is_warning) = (drawn.bullet.info(), drawn.bullet.is_harmless());
    let color = colour(info.colour.as_deref()).with_alpha(if is_warning { 0.4 } else { 1.0 });
    let at =
        |point: Vec2| Transform::from_translation(point.extend(2.0)).with_rotation(drawn.rotation);
    if info.length > 0.0 {
        let middle = drawn.position + (drawn.rotation * Vec3::X).xy() * info.length / 2.0;
        let width = if is_warning { 1.0 } else { 2.0 * info.radius };
        return vec![(Sprite::from_color(color, Vec2::new(info.length, width)), at(middle))];
    }
    trail
        .into_iter()
        .chain([drawn.position])
        .map(|point| (disc.sprite(color, info.radius), at(point)))
        .collect()
}

fn draw_health(
    enemies: Query<(&EnemyInfo, &EnemyHealth)>,
    mut bar: Single<&mut Transform, With<HealthBar>>,
) {
    let boss = enemies.iter().find(|(info, _)| info.0.boss_bar);
    bar.scale.x = boss.map_or(0.0, |(_, health)| health.current / health.max);
}
