package front

import "slices"

// rulesPerGroup is the one quota that starts at AWS's default. The others are unlimited until set.
const rulesPerGroup = 60

// SetQuota limits how many resources of the kind that an action creates a region may have.
func (f *Front) SetQuota(account, region, createAction string, most int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.regionAt(place{account, region}).quotas[createAction] = most
}

func enforceQuotas(c *call, next handler) *reply {
	if made := kindCreatedBy(c); made != nil {
		if most, limited := c.region.quotas[c.action]; limited {
			existing := slices.DeleteFunc(c.region.ask(made.service, made.describe).holders(made.idField), func(item *node) bool {
				return item.get("state") == "deleted" || item.get("instanceState/name") == "terminated"
			})
			if len(existing) >= most {
				return c.refuse(made.quotaCode, "The quota of %d has been reached.", most)
			}
		}
	}
	if c.is(ec2Service, "AuthorizeSecurityGroupIngress") {
		count := 0
		for _, group := range c.region.describe("DescribeSecurityGroups", "securityGroupInfo", "group-id", c.form.Get("GroupId")) {
			count += len(group.at("ipPermissions").all("cidrIp")) + len(group.at("ipPermissions").all("groupId"))
		}
		if count+len(c.list("IpPermissions.N.IpProtocol")) > rulesPerGroup {
			return c.refuse("RulesPerSecurityGroupLimitExceeded", "The quota of %d rules has been reached.", rulesPerGroup)
		}
	}
	return next(c)
}
