"""Plain torch: layers, networks, losses and the least-squares SVM."""
