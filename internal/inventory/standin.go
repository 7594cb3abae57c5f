package inventory

import (
	"cfn-ecs-capacity/internal/cfn/userdata"
)

// StoodInFor returns what the user data that a StandIn is for tells the ECS agent, and whether the data is a StandIn.
func StoodInFor(data []byte) (userdata.Agent, bool) {
	if !standInLine.Match(data) {
		return userdata.Agent{}, false
	}
	u := readUserData("", data, nil)
	agent := userdata.Agent{
		Cluster: u.Cluster, Unknown: u.Unknown, Attributes: u.Attributes, StopTimeout: u.StopTimeout,
		SpotDraining: u.SpotDraining, MayInstall: u.MayInstall, NoShebang: u.NoShebang,
	}
	for format, name := range formats {
		if name == u.Format {
			agent.Format = format
		}
	}
	return agent, true
}
