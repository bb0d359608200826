encoder: {standard_images: false}
baseline: {mixed_batches: true}
