package front

import (
	"fmt"
	"strings"
)

// mendMoto works around moto's own mistakes.
func mendMoto(c *call, next handler) *reply {
	if c.service == ec2Service && strings.Contains(c.action, "SecurityGroup") {
		// Moto fails on a rule without ports, which AWS takes for any protocol that has none.
		for i, protocol := range c.list("IpPermissions.N.IpProtocol") {
			if prefix := fmt.Sprintf("IpPermissions.%d.", i+1); protocol != "-1" && !c.form.Has(prefix+"FromPort") {
				c.form.Set(prefix+"FromPort", "-1")
				c.form.Set(prefix+"ToPort", "-1")
			}
		}
	}
	answer := next(c)
	if answer.ok() && c.is(ec2Service, "DeleteSubnet") {
		// AWS ends a subnet's association with its route table, and moto does not.
		for _, association := range c.region.ask(ec2Service, "DescribeRouteTables").holders("routeTableAssociationId") {
			if association.get("subnetId") == c.form.Get("SubnetId") {
				c.region.ask(ec2Service, "DisassociateRouteTable", "AssociationId", association.get("routeTableAssociationId"))
			}
		}
	}
	return answer
}
