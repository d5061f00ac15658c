"""What has been learnt: values, a policy, beliefs and statistics, and the model file."""
