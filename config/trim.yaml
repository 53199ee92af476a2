# PyBullet's KUKA iiwa under its own position servos. A planner sends seven angles to `reference`,
# and the servos take them, trimmed, from `commands`. No model is needed.
dt: 0.01
state:
  joints: [lbr_iiwa_joint_1, lbr_iiwa_joint_2, lbr_iiwa_joint_3, lbr_iiwa_joint_4,
           lbr_iiwa_joint_5, lbr_iiwa_joint_6, lbr_iiwa_joint_7]
setpoint:
  topic: reference
trim:
  limit: 0.15       # rad: above the largest following error
exploration:
  amplitude: 0.004  # rad
