-- fault: quota
spawn_bullet_circle(0, 0, 1 << 60, 1)
