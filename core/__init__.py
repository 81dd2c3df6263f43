"""What every other package needs: errors, fixed point, settings, parallel work and safe output."""
