<?xml version="1.0" encoding="UTF-8"?>
<!-- A demo's Fast DDS profile: ignore participants on other hosts, even those that call first. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="this_machine_only" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
