// The chase of scripts/enemies/boss_crab.lua. `this` is the crab.

fn toward_player() {
    let player = get_player_pos();
    let x = player.x - this.x;
    let y = player.y - this.y;
    let distance = sqrt(x * x + y * y);
    if distance == 0.0 { point(0.0, 0.0) } else { point(x / distance, y / distance) }
}

fn chase(dt) {
    let speed = this.params.phase2_speed ?? 200.0;
    let toward = this.toward_player();
    this.vx = toward.x * speed;
    this.vy = toward.y * speed;
    if this.shoot_timer > 0.0 {
        this.shoot_timer -= dt;
    } else {
        this.shoot_timer = 0.5;
        spawn_bullet_spread(this.x, this.y, 5, 200.0);
    }
    if this.health < this.max_health * this.rage_below {
        this.phase = 3;
    }
}

fn update(dt) {
    this.phase_timer += dt;
    switch this.phase {
        2 => this.chase(dt),
        _ => throw "it has left the chase",
    }
}
