"""A rigid body in water: M·ν̇ + C(ν)·ν + D(ν)·ν + g(η) = τ + τ_env, and η̇ = J(η)·ν."""
