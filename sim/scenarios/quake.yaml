# An earthquake under the cart. Bring a CSV of time and acceleration in g: --csv FILE.
forces:
  - {kind: record, at: cart, scale: 9.81}  # newtons per g, for a cart of 1 kg
  - {kind: noise, at: cart, deviation: 0.1}
