<?xml version="1.0"?>
<!-- Buds drift out, stop, and open into flowers, while leaves spiral from the middle. -->
<bulletml type="vertical">
  <action label="top-buds">
    <repeat><times>7</times><action>
      <fire><direction type="sequence">360 / 7</direction><bulletRef label="bud"/></fire>
    </action></repeat>
    <wait>170 - 40 * $rank</wait>
    <actionRef label="top-buds"/>
  </action>

  <action label="top-leaves">
    <repeat><times>7</times><action>
      <fire><direction type="sequence">360 / 7 + 0.9</direction><bulletRef label="leaf"/></fire>
    </action></repeat>
    <wait>9</wait>
    <actionRef label="top-leaves"/>
  </action>

  <bullet label="leaf"><speed>1.3</speed></bullet>

  <bullet label="bud">
    <speed>6.4</speed>
    <action>
      <changeSpeed><speed>0</speed><term>60</term></changeSpeed>
      <wait>60</wait>
      <fire><direction type="relative">0</direction><bulletRef label="petal"/></fire>
      <repeat><times>14</times><action>
        <repeat><times>6</times><action>
          <fire><direction type="sequence">61.3</direction><bulletRef label="petal"/></fire>
        </action></repeat>
        <wait>6</wait>
      </action></repeat>
      <vanish/>
    </action>
  </bullet>

  <bullet label="petal">
    <speed>0.9</speed>
    <action>
      <changeDirection><direction type="sequence">0.7</direction><term>100</term></changeDirection>
      <wait>100</wait>
      <changeSpeed><speed>2 + $rank</speed><term>50</term></changeSpeed>
    </action>
  </bullet>
</bulletml>
