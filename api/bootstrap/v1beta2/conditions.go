package v1beta2

// Conditions of EKSConfig and NodeadmConfig.
const (
	// DataSecretAvailableCondition says whether the bootstrap data has been written.
	DataSecretAvailableCondition = "DataSecretAvailable"
)
