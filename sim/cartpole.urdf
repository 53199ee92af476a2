<?xml version="1.0"?>
<!-- A 1 kg cart on a rail, with a 0.2 kg bob on a massless pole of 0.5 m. Zero is upright. -->
<robot name="cartpole">
  <material name="steel"><color rgba="0.45 0.47 0.5 1"/></material>
  <material name="paint"><color rgba="0.1 0.45 0.75 1"/></material>

  <link name="slider">
    <visual>
      <geometry><box size="5.2 0.02 0.02"/></geometry>
      <material name="steel"/>
    </visual>
    <inertial>
      <mass value="1"/>
      <inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>
    </inertial>
  </link>

  <joint name="slider_to_cart" type="prismatic">
    <parent link="slider"/>
    <child link="cart"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.5" upper="2.5" effort="40" velocity="20"/>
  </joint>

  <link name="cart">
    <visual>
      <geometry><box size="0.2 0.1 0.07"/></geometry>
      <material name="paint"/>
    </visual>
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.0012" ixy="0" ixz="0" iyy="0.0037" iyz="0" izz="0.0042"/>
    </inertial>
  </link>

  <joint name="cart_to_pole" type="continuous">
    <parent link="cart"/>
    <child link="pole"/>
    <axis xyz="0 1 0"/>
  </joint>

  <link name="pole">
    <visual>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.006" length="0.5"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.5"/>
      <geometry><sphere radius="0.035"/></geometry>
      <material name="paint"/>
    </visual>
    <inertial>
      <origin xyz="0 0 0.5"/>
      <mass value="0.2"/>
      <inertia ixx="1e-9" ixy="0" ixz="0" iyy="1e-9" iyz="0" izz="1e-9"/>
    </inertial>
  </link>
</robot>
