# The family keeps one network and one schedule, whatever the baselines' tuning prefers.
encoder: {standard_images: true}
baseline: {final_drop: null}
